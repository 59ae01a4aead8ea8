"""Draws a race."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from measure import Cost


def plot(results: dict[str, tuple[Cost, Cost]], peer_name: str, path: Path) -> None:
    """`results` has our cost and the peer's for each program. The suffix picks the format."""
    figure = Figure(figsize=(11, 1.2 + 0.34 * len(results)), layout="constrained")
    time, memory = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for side, (label, colour) in enumerate((("metta-jit", "#1f6fb5"), (peer_name, "#c9a227"))):
        rows = [row + 0.4 * side - 0.2 for row in range(len(results))]
        costs = [pair[side] for pair in results.values()]
        bars = time.barh(rows, [cost.seconds for cost in costs], 0.4, label=label, color=colour)
        memory.barh(rows, [cost.megabytes for cost in costs], 0.4, color=colour)
    speedups = [f"{peer.seconds / ours.seconds:.1f}x" for ours, peer in results.values()]
    time.bar_label(bars, speedups, padding=3, fontsize=8)
    time.set_yticks(range(len(results)), list(results))
    time.set_ylim(len(results) - 0.5, -0.5)
    time.set(xscale="log", xlabel="seconds, whole process", xmargin=0.1)
    memory.set(xscale="log", xlabel="peak MB")
    time.set_xlim(left=0.001)
    memory.set_xlim(left=1)
    for axes in (time, memory):
        axes.xaxis.set_major_formatter("{x:g}")
    time.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)
