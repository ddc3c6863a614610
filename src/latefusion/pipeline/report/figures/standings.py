"""The methods over all datasets: their mean ranks, and what they gain from true labels."""

from matplotlib.figure import Figure

from latefusion.pipeline.report.figures.looks import look, method_label, shortened
from latefusion.pipeline.report.figures.style import (
    ROW_HEIGHT,
    add_legend,
    label_rows,
    notice,
    panels,
    plain_log_ticks,
    wrapped,
)
from latefusion.pipeline.report.results.measured import Results
from latefusion.pipeline.report.results.standings import ALL, learning_curves, standings
from latefusion.pipeline.report.results.wording import metric_label

PANELS_A_ROW = 3


def ranks(results: Results) -> Figure:
    rows = standings(results)
    if rows.empty:
        return notice("No method has a result on every dataset. The tables give the cause.")
    methods, learners = list(rows["method"].unique()), results.label_users()
    labels = [method_label(results, method) + "*" * (method in learners) for method in methods]
    shown = [(ALL, "mean_rank")] * (ALL in set(rows["group"])) + [(g, "mean") for g in rows["group"].unique()]
    figure, axes = panels(len(shown), per_row=PANELS_A_ROW, height=0.9 + ROW_HEIGHT * len(methods))
    for index, (axis, (group, column)) in enumerate(zip(axes, shown, strict=True)):
        own = rows[rows["group"] == group]
        for method, value in zip(own["method"], own[column], strict=True):
            axis.plot(value, methods.index(method), **look(results, method))
        label_rows(axis, labels)
        axis.tick_params(labelleft=index % PANELS_A_ROW == 0)
        axis.grid(axis="y")
        axis.margins(x=0.08)
        axis.set_title(f"{shortened(group, 16)} ({own['datasets'].iloc[0]})")
        axis.set_xlabel(
            "Mean rank (1 is best)" if column == "mean_rank" else metric_label(results.metrics[0])
        )
    if learners & set(methods):
        figure.supxlabel("* Uses true labels", size=7.5)
    return figure


def true_labels(results: Results) -> Figure:
    groups = learning_curves(results)
    if not groups:
        return notice("No method has a result. The tables give the cause.")
    figure, axes = panels(len(groups))
    for axis, (title, curves) in zip(axes, groups.items(), strict=True):
        counts = [count for count in curves.columns if count] or [1]
        for method, means in curves.iterrows():
            style = {"label": method_label(results, method), **look(results, method)}
            if means.notna().get(0):
                axis.plot(counts, [means[0]] * len(counts), linestyle=":", markevery=[0], **style)
            else:
                axis.plot(means.dropna(), **style)
        axis.set(
            title=wrapped(title), xscale="log", xlabel="True labels", ylabel=metric_label(results.metrics[0])
        )
        axis.set_xticks(counts[:: 1 + len(counts) // 8])
        axis.minorticks_off()
        plain_log_ticks(axis.xaxis)
        axis.grid()
    add_legend(figure, [line for axis in axes for line in axis.lines])
    return figure
