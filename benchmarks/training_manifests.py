"""Write the manifests that the default model is trained on: python benchmarks/training_manifests.py DATA OUT

DATA holds ORDS/{training,test}/{images,expert1,expert2}, DRIVE with DRIVE-disc, IDRiD/centres.csv, CODRAS/discs.csv,
ORVS/training/images, AVRDB/{training,test}/{images,labels}, MEXICO-DME/unlabelled, a repeats.csv in each of RIDB,
MEXICO-DME and GRAPE, PALM/discs.csv, Drishti-GS/cups.csv, MFIDDR/fields.csv, DR-CLINIC/grades.csv, and
out-of-scope/{wide-field,infant,scanning-laser,angiogram}.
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


def listed(table, folder="images"):
    with table.open(newline="", encoding="utf-8") as file:
        return [row | {"image": table.parent / folder / row["image"]} for row in csv.DictReader(file)]


def with_every_fourth_for_testing(rows, name):
    tested = sorted({row["subject"] for row in rows})[3::4]
    return [
        row | {"subject": f"{name} {row['subject']}", "split": "test" if row["subject"] in tested else "training"}
        for row in rows
    ]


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
    avrdb = [
        {
            "image": image,
            "split": image.parts[-3],
            "av_mask": image.parents[1] / "labels" / f"{image.stem}.png",
            "fit_for_width": "no",
        }
        for image in sorted(data.glob("AVRDB/*/images/*"))
    ]
    write(out / "avrdb.csv", avrdb, "AVRDB (classes only)", "Akram et al. 2020", "CC BY 4.0")

    mexico = "Hughes Cano, Olivares Pinto and Thebault"
    for name, credit, terms in [
        ("RIDB", "RIDB, Mendeley Data 2020", "CC BY 4.0"),
        ("MEXICO-DME", mexico, "Citation asked"),
        ("GRAPE", "Huang et al. 2023", "CC BY 4.0"),
    ]:
        rows = [row | {"subject": f"{name} {row['subject']}"} for row in listed(data / name / "repeats.csv", ".")]
        write(out / f"{name.lower()}.csv", rows, f"{name} (photographs only)", credit, terms)
    single = [{"image": image} for image in sorted(data.glob("MEXICO-DME/unlabelled/*"))]
    write(out / "mexico-dme-single.csv", single, "MEXICO-DME, single photographs", mexico, "Citation asked")

    def labelled(table, *masks):
        rows = listed(table, ".")
        return [row | {mask: row[mask] and table.parent / row[mask] for mask in masks} for row in rows]

    palm = labelled(data / "PALM/discs.csv", "disc_mask")
    write(out / "palm.csv", palm, "PALM", "Fang et al. 2024", "Published as open data; licence not confirmed")
    drishti = labelled(data / "Drishti-GS/cups.csv", "disc_mask", "cup_mask")
    write(out / "drishti-gs.csv", drishti, "Drishti-GS", "Sivaswamy et al. 2014", "Free to use, citation asked")
    mfiddr = with_every_fourth_for_testing(labelled(data / "MFIDDR/fields.csv"), "MFIDDR")
    write(out / "mfiddr.csv", mfiddr, "MFIDDR (photographs only)", "Luo et al. 2023", "The authors' sample, MIT")
    clinic = with_every_fourth_for_testing(labelled(data / "DR-CLINIC/grades.csv"), "DR-CLINIC")
    authors = "The authors of SRahimDR/DR-image-dataset"
    write(out / "dr-clinic.csv", clinic, "DR-CLINIC (photographs only)", authors, "Academic use, with credit")

    samples = "doi:10.5281/zenodo.11212583", "Samples in an Apache-2.0 repository"
    for folder, kind, credit, terms in [
        ("wide-field", "wide_field", "Jin et al. 2023 (MSHF)", "CC BY 4.0"),
        ("infant", "infant_wide_angle", "Agrawal et al. (HVDROPDB)", "CC BY 4.0"),
        ("scanning-laser", "scanning_laser", *samples),
        ("angiogram", "angiogram", *samples),
    ]:
        rows = [{"image": image, "kind": kind} for image in sorted(data.glob(f"out-of-scope/{folder}/*"))]
        write(out / f"{folder}.csv", rows, f"Pictures to refuse: {folder}", credit, terms)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
