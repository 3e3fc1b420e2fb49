"""Write label manifests for the public disc and fovea labels: python benchmarks/landmark_manifests.py DATA OUT

DATA holds ORDS/{training,test}/{images,expert1,expert2}, DRIVE with DRIVE-disc, IDRiD/centres.csv,
CODRAS/discs.csv and ORVS/training/images.
"""

import csv
import sys
from pathlib import Path


def write(path, rows, source, credit, terms):
    rows = [row | {"source": source, "credit": credit, "terms": terms} for row in rows]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def listed(table):
    with table.open(newline="", encoding="utf-8") as file:
        return [row | {"image": table.parent / "images" / row["image"]} for row in csv.DictReader(file)]


def main(data, out):
    out.mkdir(parents=True, exist_ok=True)
    # The two experts take turns, so that the network learns the outline between theirs.
    ords = [
        {
            "image": image,
            "split": image.parts[-3],
            "disc_mask": image.parents[1] / f"expert{1 + index % 2}" / f"{image.stem}.png",
        }
        for index, image in enumerate(sorted(data.glob("ORDS/*/images/*")))
    ]
    drive = [
        {"image": image, "split": image.parts[-3], "disc_mask": data / "DRIVE-disc" / f"{image.stem}.png"}
        for image in sorted(data.glob("DRIVE/*/images/*"))
    ]
    orvs = [{"image": image} for image in sorted(data.glob("ORVS/training/images/*"))[::2]]
    write(out / "ords.csv", ords, "ORDS", "Sarhan et al. 2020", "Citation asked")
    write(out / "orvs.csv", orvs, "ORVS (photographs only)", "Sarhan et al. 2020", "Citation asked")
    write(out / "drive-disc.csv", drive, "DRIVE disc masks", "Orlando et al.", "Not confirmed")
    write(out / "idrid.csv", listed(data / "IDRiD/centres.csv"), "IDRiD", "Porwal et al. 2018", "CC BY 4.0")
    write(
        out / "codras.csv",
        listed(data / "CODRAS/discs.csv"),
        "CODRAS",
        "von Csefalvay 2019; photographs from IDRiD (Porwal et al. 2018) and DIARETDB1 (Kauppi et al. 2007)",
        "Boxes CC BY-SA 4.0",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
