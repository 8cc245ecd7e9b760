"""Ranking methods over several corpora, as in Demšar (2006)."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from termsieve.comparison import rank_tests
from termsieve.comparison.cells import GridResult
from termsieve.comparison.grid import EVERY_TERM, MethodConfig, Size, names_of, parse_size
from termsieve.comparison.statistics import LEVEL, holm
from termsieve.report.comparison import size_order
from termsieve.report.ranks import too_few_text
from termsieve.support.arrays import Array
from termsieve.support.errors import InputError, check_name, warn

Row = dict[str, Any]


class RankSetting(NamedTuple):
    """The sizes and classifiers at which methods are ranked. No score has a say in them."""

    sizes: tuple[Size, ...]
    classifiers: tuple[str, ...]

    @classmethod
    def of(cls, configs: Sequence[MethodConfig], given: Any = None) -> "RankSetting":
        """Check sizes, "all" and classifiers. The defaults are the middle size and the first."""
        classifiers = [each.name for each in configs[0].classifiers]
        offered = [k for c in configs if c.method != EVERY_TERM for k in c.sizes if k is not None]
        sizes = sorted(set(offered), key=size_order)
        most = max(map(offered.count, sizes), default=0)
        shared: list[Size] = [k for k in sizes if offered.count(k) == most] or [None]
        parts = [] if given is None else given if isinstance(given, list | tuple) else [given]
        chosen: set[Size] = set()
        named = []
        for part in parts:
            if part == "all":
                chosen.update(shared)
            elif str(part)[:1].isalpha() and part != "auto":
                named.append(check_name("classifier in this comparison named", part, classifiers))
            elif parse_size(part) in sizes:
                chosen.add(parse_size(part))
            else:
                listed = ", ".join(map(str, sizes))
                raise InputError(f"Methods cannot be ranked at {part}; the sizes are {listed}.")
        return cls(
            tuple(sorted(chosen, key=size_order) or [shared[len(shared) // 2]]),
            tuple(dict.fromkeys(named or classifiers[:1])),
        )

    @property
    def k(self) -> Size:
        """The one size for tables that have room for only one."""
        return self.sizes[len(self.sizes) // 2]

    def described(self) -> Row:
        """Return the setting as plain data."""
        one = {"k": self.k, "classifier": self.classifiers[0]}
        return one | {"sizes": list(self.sizes), "classifiers": list(self.classifiers)}

    def main_cells(self, cells: Sequence[GridResult]) -> list[GridResult]:
        """Return the methods' cells at that one size, with the first classifier."""
        return [c for c in cells if c.classifier == self.classifiers[0] and _competes(c, self.k)]


def _competes(cell: GridResult, k: Size) -> bool:
    """Whether a cell competes at a size. A method that sets its own size competes at that."""
    if cell.config is None or cell.is_baseline:
        return False
    return cell.k == (k if k in cell.config.sizes else None)


def warn_of_too_few(
    configs: list[MethodConfig], corpora: int, setting: RankSetting, against: str | None
) -> None:
    """Say, before any work, if the tests over the corpora cannot reach significance."""
    names = [
        name
        for name, config in zip(names_of(configs), configs, strict=True)
        if config.method != EVERY_TERM
        and (None in config.sizes or set(setting.sizes) <= set(config.sizes))
    ]
    if corpora < 2 or len(names) < 2:
        return
    if text := too_few_text(_layout(names, corpora, setting, against)):
        warn(f"{text} Add corpora, compare fewer methods, or see --against and --rank-at all.")


def _layout(names: list[str], corpora: int, setting: RankSetting, against: str | None) -> Row:
    """Return what is known of the tests without any score."""
    methods = len(names)
    control = against in names
    blocks = corpora * len(setting.sizes) * len(setting.classifiers)
    pairs = methods - 1 if control else methods * (methods - 1) // 2
    return {
        "corpora": corpora,
        "blocks": blocks,
        "methods": methods,
        **setting.described(),
        "against": against if control else None,
        "critical_difference": rank_tests.critical_difference(methods, blocks, control=control),
        "ranks_can_differ": rank_tests.ranks_can_differ(methods, blocks, control=control),
        "fewest_for_wilcoxon": rank_tests.fewest_for_wilcoxon(pairs),
    }


def rank_methods(
    cells: Sequence[GridResult], measure: str, setting: RankSetting, against: str | None = None
) -> Row | None:
    """Rank the methods in each block and test the ranks. None if there are too few of either.

    A block is one corpus at one size with one classifier.
    """
    corpora = list(dict.fromkeys(cell.design.corpus for cell in cells))
    blocks = [(c, k, by) for c in corpora for k in setting.sizes for by in setting.classifiers]
    # Hold-out shares of one corpus are not independent, so their scores are averaged.
    scores: dict[str, dict[Any, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        for k in setting.sizes:
            if _competes(cell, k):
                scores[cell.name][cell.design.corpus, k, cell.classifier].append(cell.mean(measure))
    names = [n for n, own in scores.items() if all(own[b] and None not in own[b] for b in blocks)]
    if len(blocks) < 2 or len(names) < 2:
        return None
    table = np.array([[np.mean(scores[name][block]) for name in names] for block in blocks])
    layout = _layout(names, len(corpora), setting, against)
    found = rank_tests.friedman(table)
    means, places = (
        each.reshape(len(corpora), -1, len(names)).mean(axis=1) for each in (table, found.ranks)
    )
    # The order in which the methods were named must decide nothing.
    order = np.lexsort((names, -means.mean(axis=0).round(12), found.mean_ranks)).tolist()
    everyone = dict.fromkeys(cell.name for cell in cells if not cell.is_baseline)
    return layout | {
        "statistic": found.statistic,
        "p": found.p,
        "iman_davenport_p": found.iman_davenport_p,
        "distribution": found.distribution,
        "best": [names[c] for c in order if found.mean_ranks[c] == min(found.mean_ranks)],
        "ranks": [
            {
                "name": names[column],
                "mean_rank": found.mean_ranks[column],
                "scores": dict(zip(corpora, means[:, column].tolist(), strict=True)),
                "ranks": dict(zip(corpora, places[:, column].tolist(), strict=True)),
            }
            for column in order
        ],
        "pairs": _pairs(names, table, found, order, layout["against"]),
        "left_out": [name for name in everyone if name not in names],
    }


def size_ranks(cells: Sequence[GridResult], measure: str) -> list[Row]:
    """Return, for each classifier on one corpus, the mean ranks over the shared sizes."""
    scores: dict[Any, dict[str, dict[Size, float]]] = defaultdict(lambda: defaultdict(dict))
    for cell in cells:
        if not cell.is_baseline and cell.k and (score := cell.mean(measure)) is not None:
            scores[cell.classifier][cell.name][cell.k] = score
    design = {"corpus": cells[0].design.corpus, "split": cells[0].design.description}
    rows = []
    for classifier, methods in scores.items():
        sizes = set.intersection(*map(set, methods.values()))
        if len(methods) > 1 and len(sizes) > 1:
            table = np.array([[own[k] for own in methods.values()] for k in sizes])
            means = rank_tests.ranks_in_rows(table).mean(axis=0).tolist()
            rows += [
                design | {"classifier": classifier, "name": name, "mean_rank": rank}
                for name, rank in zip(methods, means, strict=True)
            ]
    return rows


def _pairs(
    names: list[str],
    table: Array,
    found: rank_tests.Friedman,
    order: list[int],
    against: str | None,
) -> list[Row]:
    """Test `against` with each other method, or else every pair, the better ranked one first."""
    control = against is not None
    if against is None:
        pairs = list(combinations(order, 2))
    else:
        pairs = [(names.index(against), other) for other in order if names[other] != against]
    leads = [(table[:, first] - table[:, second]).round(12) for first, second in pairs]
    p_values = [rank_tests.wilcoxon(own) for own in leads]
    rows = []
    for pair, own, raw, adjusted in zip(pairs, leads, p_values, holm(p_values), strict=True):
        first, second = (names[column] for column in pair)
        gap = found.mean_ranks[pair[1]] - found.mean_ranks[pair[0]]
        p = rank_tests.rank_gap_p(gap, len(names), len(table), control=control)
        by_rank = first if gap > 0 else second
        by_score = first if rank_tests.signed_ranks(own).sum() > 0 else second
        rows.append(
            {
                "first": first,
                "second": second,
                "wins": int((own > 0).sum()),
                "ties": int((own == 0).sum()),
                "losses": int((own < 0).sum()),
                "dunn_p" if control else "nemenyi_p": p,
                "wilcoxon_p": raw,
                "wilcoxon_holm_p": adjusted,
                "ranks_higher": by_rank if max(found.p, p) < LEVEL else None,
                "scores_higher": by_score if adjusted < LEVEL else None,
            }
        )
    return rows
