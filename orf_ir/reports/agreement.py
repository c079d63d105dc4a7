"""The agreement of several qrels, as tables and a plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from ir_measures import Measure

from orf_ir.evaluation.agreement import TOP_RUNS, PairAgreement
from orf_ir.evaluation.measures import least_relevant
from orf_ir.messages import InputError
from orf_ir.reports.appendices import ReportWithAppendices
from orf_ir.reports.report import Report, View
from orf_ir.reports.tables import Record, Table
from orf_ir.type_aliases import FilePath

_MOST_PANELS_ACROSS = 3


@dataclass(frozen=True, repr=False, eq=False)
class Agreement(ReportWithAppendices):
    """What `agreement` returns.

    Attributes:
        table: a row for each pair of qrels, `a` and `b`. It has the numbers of `topics` and
            `documents` that both judge, the share of `equal` labels, and Cohen's κ as it is
            (`kappa`), with linear weights (`kappa_weighted`) and for relevant or not
            (`kappa_binary`). With runs it has Kendall's τ between their two rankings (`tau`), and
            among the ten that `a` ranks best (`tau_top10`).
        confusion: for each pair of names (a, b), how often a gives each label (rows) where b gives
            each label (columns).
        scores: a row for each pair and run, with its `score_a` and `score_b` on the topics that
            both qrels have. It is empty if no runs were given.
        measure: the name of the measure that scores the runs.
        least_relevant: the least label that counts as relevant, in qrels that are not binary.
    """

    table: pd.DataFrame
    confusion: dict[tuple[str, str], pd.DataFrame]
    scores: pd.DataFrame
    measure: str
    least_relevant: float

    def confusion_report(self) -> Report:
        """All the confusion tables as one report, with a row for each pair and label.

        Returns:
            A report that renders in every format.
        """
        return _Confusions(self.confusion)

    def plot(self, path: FilePath) -> None:
        """Draw a scatter plot for each pair of qrels, with a dot for each run.

        Args:
            path: a .png, .pdf or .svg file.
        """
        from orf_ir.reports.figures import GAIN_COLOUR, plot_label, saved_figure

        if self.scores.empty:
            raise InputError("the plot shows the runs' scores, so give runs too")
        across = min(len(self.table), _MOST_PANELS_ACROSS)
        down = math.ceil(len(self.table) / across)
        by_pair = self.scores.groupby(["a", "b"])
        with saved_figure(path, 4 * across, 4 * down) as figure:
            for number, pair in enumerate(self.table.itertuples(), 1):
                scores = by_pair.get_group((pair.a, pair.b))
                panel = figure.add_subplot(down, across, number)
                lowest = scores[["score_a", "score_b"]].min(axis=None)
                panel.axline((lowest, lowest), slope=1, color="0.7", linewidth=0.8, zorder=0)
                panel.scatter(scores["score_a"], scores["score_b"], s=16, color=GAIN_COLOUR)
                panel.set_aspect("equal", adjustable="datalim")
                tau = "" if math.isnan(pair.tau) else f": τ = {pair.tau:.3f}"
                panel.set_title(f"{self.measure} of each run{tau}", loc="left")
                panel.set(xlabel=plot_label(pair.a), ylabel=plot_label(pair.b))
                panel.spines[["top", "right"]].set_visible(False)

    def _records(self) -> list[Record]:
        return self.table.to_dict("records")

    def _json(self) -> object:
        pairs = []
        for record, counts in zip(self._records(), self.confusion.values(), strict=True):
            confusion = {"labels": counts.index.tolist(), "counts": counts.to_numpy().tolist()}
            pairs.append({**record, "confusion": confusion})
        return {"measure": self.measure, "pairs": pairs, "scores": self.scores.to_dict("records")}

    def _table(self, view: View) -> Table:
        binary = ", or 1 in binary qrels" if self.least_relevant > 1 else ""
        caption = (
            "Agreement on the documents that both qrels judge: the share of equal labels, and"
            " Cohen's κ on the labels, with linear weights, and for relevant or not"
            f" (a label of {self.least_relevant:g} or more{binary})."
        )
        if not self.scores.empty:
            caption += (
                f" Kendall's τ compares the rankings of the runs by {self.measure} on the shared"
                f" topics, overall and among the {TOP_RUNS} that a ranks best."
            )
        return Table.of(self._records(), view.digits, caption=caption, n_names=2)

    def _appendices(self) -> list[Report]:
        return [self.confusion_report()]


@dataclass(frozen=True, repr=False, eq=False)
class _Confusions(Report):
    confusion: dict[tuple[str, str], pd.DataFrame]

    def _records(self) -> list[Record]:
        labels = sorted({label for counts in self.confusion.values() for label in counts.columns})
        records: list[Record] = []
        for (first, second), counts in self.confusion.items():
            for label, row in counts.reindex(columns=labels, fill_value=0).iterrows():
                cells = {f"b={theirs}": int(number) for theirs, number in row.items()}
                records.append({"a": first, "b": second, "label_a": label, **cells})
        return records

    def _table(self, view: View) -> Table:
        caption = "The number of documents with each label from a (rows) and from b (columns)."
        return Table.of(self._records(), view.digits, caption=caption, n_names=3)


def agreement_report(
    pairs: Sequence[PairAgreement], run_names: Sequence[str], measure: Measure
) -> Agreement:
    confusion = {}
    scores = []
    for pair in pairs:
        labels = pd.Index(pair.graded.labels)
        confusion[pair.first, pair.second] = pd.DataFrame(
            pair.graded.counts, labels.rename(pair.first), labels.rename(pair.second)
        )
        if pair.scores is not None:
            for run, first_score, second_score in zip(run_names, *pair.scores, strict=True):
                scores.append([pair.first, pair.second, run, first_score, second_score])
    return Agreement(
        table=pd.DataFrame([_row_of(pair) for pair in pairs]),
        confusion=confusion,
        scores=pd.DataFrame(scores, columns=["a", "b", "run", "score_a", "score_b"]),
        measure=str(measure),
        least_relevant=least_relevant(measure),
    )


def _row_of(pair: PairAgreement) -> Record:
    row = {
        "a": pair.first,
        "b": pair.second,
        "topics": pair.n_topics,
        "documents": int(pair.graded.counts.sum()),
        "equal": pair.graded.share_equal,
        "kappa": pair.graded.kappa(),
        "kappa_weighted": pair.graded.kappa(weighted=True),
        "kappa_binary": pair.binary.kappa(),
    }
    if pair.scores is not None:
        row["tau"] = pair.scores.tau()
        row[f"tau_top{TOP_RUNS}"] = pair.scores.tau(TOP_RUNS)
    return row
