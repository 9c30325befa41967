"""All that a fit has chosen, which classifies the nodes of the fitted network and of any that holds it."""

import numpy as np

from gk._utils.stored import Stored
from gk.learn.calibration import softmax
from gk.learn.nearest_class import fill_from_nearest
from gk.networks.hops import Hops
from gk.networks.kernels import Smoothed, Text
from gk.nodes.process import Mix, NodeProcess, parts_of
from gk.nodes.readout import NodeReadout
from gk.nodes.self_training import margins, self_train
from gk_core.common.arrays import Floats, Offsets


class NodeRule(Stored):
    """`is_default` says that the mix was learnt. A kernel that was given leaves unknown what it does not reach."""

    def __init__(self, mix: Mix, self_trains: bool, readout: NodeReadout, is_default: bool) -> None:
        self.mix, self.self_trains, self.readout, self.is_default = mix, self_trains, readout, is_default

    def apply(self, process: NodeProcess, coefficients: Floats) -> tuple[Floats, Floats, Offsets]:
        """The scores, probabilities and codes of all nodes, from the `coefficients` of the labelled ones."""
        known, nodes, stretch = process.known, process.known.labelled, 1.0
        if self.self_trains:
            before = margins(process.scores(self.mix, nodes, coefficients))
            nodes, coefficients = self_train(process, self.mix)
        scores, errors = process.refined_scores(self.mix, nodes, coefficients)
        if self.self_trains:
            # No label can be left out of self-training. So its scores are as sure, on average, as those before it.
            stretch = np.delete(before, known.labelled).sum() / (np.delete(margins(scores), known.labelled).sum() or 1)
        probabilities = self.readout.probabilities(process, stretch * scores)
        codes = self._decide(process, scores, errors, probabilities if self.readout.sides else scores)
        shown = probabilities.copy() if self.readout.sides else scores
        # A class that comes from the nearest node, and not from the scores, is only just the likeliest.
        doubtful = np.flatnonzero(codes != probabilities.argmax(axis=1))
        probabilities[doubtful] = softmax(1e-3 * (codes[doubtful, np.newaxis] == np.arange(len(known.classes))))
        probabilities[known.labelled] = known.one_hot
        return shown, probabilities, codes

    def _decide(self, process: NodeProcess, scores: Floats, errors: Floats, votes: Floats) -> Offsets:
        """The code of each node's class: by its `votes` where its scores can be trusted, and otherwise by its links."""
        known, parts = process.known, [part for _, kernel in self.mix for part in parts_of(kernel)]
        signed = bool(self.readout.sides) or any(isinstance(part, Text | Smoothed | Hops) for part in parts)
        # A kernel on links alone has no negative entries. If no score is positive, the best one is merely that of
        # the most distant class.
        best = scores.max(axis=1)
        trusted = (abs(best) if signed else best) > 2 * errors
        codes = known.transduce(votes * trusted[:, np.newaxis])
        if (codes < 0).any():
            fill_from_nearest(
                process.network.undirected, codes, np.flatnonzero(codes >= 0) if signed else known.labelled
            )
        if not self.is_default and not self.mix[0][1].spreads_along_links:
            codes[known.transduce(scores) < 0] = -1
        return codes
