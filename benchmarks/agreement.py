"""Values from our maps against those from the experts'; how sure our wrong classes are; and calibres in microns."""

import numpy as np
from common import arguments, examples, icc, table

import retivas
from retivas import Label

COMPARED = ("avr", "tortuosity_artery", "tortuosity_vein")
IN_MICRONS = ("crae_um", "crve_um")
SURE = 0.99


def wrong_confidences(ours, theirs):
    """Our probability for the class of each centreline point that the experts gave the other class."""
    graph, labels = ours.graph, theirs.findings.av
    truth = labels[tuple(graph.points.round().astype(int).clip(0, np.subtract(labels.shape, 1)).T)]
    wrong = np.isin(truth, (Label.ARTERY, Label.VEIN)) & (truth != graph.label[graph.segment_of_point])
    return 0.5 + np.abs(graph.artery_probability[graph.segment_of_point[wrong]] - 0.5)


def figures(options, name):
    values, confidences = [], []
    for example in examples(options, name):
        pair = [
            retivas.analyze(example.image, model=options.model, microns_per_pixel="disc", av_mask=mask)
            for mask in (None, example.av)
        ]
        values.append([[analysis[column] for analysis in pair] for column in (*COMPARED, *IN_MICRONS)])
        confidences.append(wrong_confidences(*pair))
    columns = [pairs[np.isfinite(pairs).all(axis=1)].T for pairs in np.array(values, float).transpose(1, 0, 2)]
    differences = 100 * np.abs(np.log(np.divide(*columns[0])))
    return {
        "Photographs": len(values),
        "With both AVRs": len(differences),
        **{f"ICC, {column}": f"{icc(*both):.2f}" for column, both in zip(COMPARED, columns, strict=False)},
        "Median difference of AVR, %": f"{np.median(differences):.1f}",
        "Largest, %": f"{differences.max():.1f}",
        f"Wrong centreline surer than {SURE}, %": f"{100 * np.mean(np.concatenate(confidences) > SURE):.0f}",
        **{f"Mean {column}": f"{both[0].mean():.0f}" for column, both in zip(IN_MICRONS, columns[-2:], strict=True)},
    }


def main():
    options = arguments(__doc__).parse_args()
    sets = {name: figures(options, name) for name in ("RITE", "HRF-AV", "AVRDB")}
    table(["", *sets], [[row, *(found[row] for found in sets.values())] for row in sets["RITE"]])


if __name__ == "__main__":
    main()
