"""How far one click in the editor moves tortuosity: each measured vessel of ten eyes, swapped and excluded in turn."""

from dataclasses import replace

import numpy as np
from common import arguments, examples, table

import retivas
from retivas import Label
from retivas.graph import forest_of
from retivas.measure import measure


def tortuosities(analysis):
    return np.array([analysis.measurements[f"tortuosity_{kind}"].value for kind in ("artery", "vein")], float)


def main():
    options = arguments(__doc__).parse_args()
    moves = {"Swapped": [], "Excluded": []}
    for example in examples(options, "DRIVE")[:10]:
        analysis = retivas.analyze(example.image, model=options.model)
        graph, forest = analysis.graph, forest_of(analysis.findings)
        for vessel in analysis.measured_vessels:
            clicked = forest.vessel_of_segment == forest.vessel_of_point[vessel.points[0]]
            for name, label in (("Swapped", Label.ARTERY + Label.VEIN - vessel.label), ("Excluded", Label.BACKGROUND)):
                edited = replace(analysis.findings, graph=replace(graph, label=np.where(clicked, label, graph.label)))
                moves[name].append(np.abs(tortuosities(measure(edited)) - tortuosities(analysis)).max())
    rows = [[name, len(found), f"{np.median(found):.4f}", f"{max(found):.4f}"] for name, found in moves.items()]
    table(["Vessel", "Edits", "Median change of tortuosity", "Largest"], rows)


if __name__ == "__main__":
    main()
