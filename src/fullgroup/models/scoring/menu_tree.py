"""One menu as a prefix tree, and what follows from the logits at its nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import torch
from torch import Tensor

from fullgroup.errors import UserError
from fullgroup.models.scoring.tree import Tokens


class MenuTree:
    """A node is a start that entries share, and node 0 the empty one. An edge is a node and a next token."""

    @torch.inference_mode(False)  # its tensors outlive the call, and may serve a backward pass
    def __init__(self, entries: Sequence[tuple[int, ...]]) -> None:
        self.entries = entries
        self.places = [(0, 0)]
        """For each node, the first entry through it, and its depth."""
        self.paths: list[list[int]] = []
        """For each entry, the node before each of its tokens."""
        following: list[dict[int, int]] = [{}]
        below: dict[tuple[int, int], int] = {}
        for index, entry in enumerate(entries):
            path = [0]
            for depth, token in enumerate(entry[:-1], 1):
                if below.setdefault((path[-1], token), len(following)) == len(following):
                    following.append({})
                    self.places.append((index, depth))
                path.append(below[path[-1], token])
            for node, token in zip(path, entry, strict=True):
                following[node].setdefault(token, len(following[node]))
            self.paths.append(path)
        self.children = [tuple(tokens) for tokens in following]
        self.forks = [node for node, tokens in enumerate(following) if len(tokens) > 1]
        self.first_edges = [0, *accumulate(map(len, following))]
        self.unfinished = [i for i, entry in enumerate(entries) if (self.paths[i][-1], entry[-1]) in below]
        """The entries that another entry continues."""

        edges = [
            torch.tensor([self.first_edges[n] + following[n][t] for n, t in zip(path, entry, strict=True)])
            for path, entry in zip(self.paths, entries, strict=True)
        ]
        self.entry_edges = torch.nn.utils.rnn.pad_sequence(edges, batch_first=True, padding_value=-1)
        self.edge_nodes = torch.repeat_interleave(torch.tensor([len(tokens) for tokens in following]))
        copies = Counter(entries)
        self.copies = torch.tensor([copies[entry] for entry in entries])

    @staticmethod
    def of(candidates: Sequence[Tokens]) -> "MenuTree":
        return _tree(tuple(map(tuple, candidates)))

    def stems(self, nodes: Iterable[int]) -> dict[tuple[int, ...], list[int]]:
        """The starts of entries that have to be read for these nodes, each with the nodes that it serves."""
        served = defaultdict(list)
        for node in sorted(nodes):
            served[self.places[node][0]].append(node)
        return {self.entries[entry][: self.places[own[-1]][1] + 1]: own for entry, own in served.items()}

    def require_ends(self) -> None:
        if self.unfinished:
            raise UserError(
                f"candidate {self.unfinished[0]} is the start of another, so masked decoding cannot tell "
                "where it ends; give the tokenizer an eos_token, and keep that token out of the candidates"
            )


# Rows mostly share their menu.
_tree = lru_cache(maxsize=64)(MenuTree)


@dataclass(frozen=True)
class MenuLogits:
    tree: MenuTree
    values: Tensor
    """For each edge: its log-probability at a normalised node, its logit at another fork, and else 0."""

    def log_policy(self, temperature: float) -> Tensor:
        """Of each entry under masked decoding. Equal entries share their probability."""
        self.tree.require_ends()
        scaled = self.values / temperature
        among_children = scaled - self._by_node(scaled)[self.tree.edge_nodes]
        return self._by_entry(among_children) - self.tree.copies.to(scaled).log()

    def scores(self) -> Tensor:
        """Summed log-probabilities, which hold for the entries whose nodes are all normalised."""
        return self._by_entry(self.values)

    def log_mass(self, entry: int) -> Tensor:
        """The log of the mass on a node's children, summed over the normalised nodes of this entry."""
        return self._by_node(self.values)[self.tree.paths[entry]].sum()

    def _by_node(self, values: Tensor) -> Tensor:
        """The log-sum-exp of each node's edges."""
        nodes, zeros = self.tree.edge_nodes.to(values.device), values.new_zeros(len(self.tree.children))
        top = zeros.scatter_reduce(0, nodes, values.detach(), "amax", include_self=False)
        return zeros.index_add(0, nodes, (values - top[nodes]).exp()).log() + top

    def _by_entry(self, values: Tensor) -> Tensor:
        return torch.nn.functional.pad(values, (0, 1))[self.tree.entry_edges].sum(1)
