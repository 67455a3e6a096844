"""`effect`: from a graph and a table to a number, its uncertainty, and how it was reached."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from beliefnet._arguments import Seed, check_choice, check_integer, check_number
from beliefnet._labels import Label, check_known, listing
from beliefnet._progress import long_call
from beliefnet.causal.equivalents import equivalents, is_learned, member_of
from beliefnet.causal.estimation.doubly_robust import CrossFitting, doubly_robust
from beliefnet.causal.estimation.doubts import check_overlap, check_settings
from beliefnet.causal.estimation.front_door import front_door
from beliefnet.causal.estimation.plug_in import plug_in
from beliefnet.causal.estimation.regression import regression
from beliefnet.causal.estimation.result import Effect, span
from beliefnet.causal.estimation.stratification import stratification
from beliefnet.causal.estimation.study import Estimate, Study
from beliefnet.causal.estimation.two_stage import two_stage
from beliefnet.causal.observations import Observations
from beliefnet.causal.planning import ADJUSTING, METHODS, Plan, Planner, columns_used
from beliefnet.causal.question import (
    Causes,
    Nodes,
    Question,
    graph_of,
    named,
    nodes_in,
    undirected_edges,
)
from beliefnet.errors import (
    ArgumentError,
    DataError,
    NotIdentifiableError,
    quietly,
    warn,
    warns_once,
)
from beliefnet.graph.equivalence import cpdag
from beliefnet.graph.roles import marked
from beliefnet.graph.separation import d_connected
from beliefnet.search.constraints import Constraints
from beliefnet.tables.columns import Table

MAX_SIZE = 2**26


@warns_once
@long_call
def effect(
    g: Causes,
    data: Table,
    treatment: Any,
    outcome: Label,
    *,
    hidden: Any = None,
    contrast: Any = None,
    state: Label = None,
    method: str = "auto",
    adjust_for: Any = None,
    instrument: Any = None,
    outcome_model: Any = None,
    treatment_model: Any = None,
    folds: int = 10,
    level: float = 0.95,
    equivalence: bool | None = None,
    constraints: Constraints | None = None,
    seed: Seed = 0,
    max_size: int = MAX_SIZE,
    progress: bool = True,
) -> Effect:
    """The average effect on `outcome` of setting `treatment`, which is one node or several.

    `contrast` is (treated, control): by default the last state against the first, or the slope for
    one unit more. The effect is on the probability of `state`, by default the last, or on the mean
    of a measurement. Nothing is binned: unless the graph or a `Dataset` says otherwise, a numeric
    column of over 10 values is a measurement.

    `method` is "stratification", "regression", "doubly_robust", "front_door",
    "front_door_regression", "formula" or "instrument". "auto" chooses among all but the last.
    `adjust_for` and `instrument` name the nodes to use, which are checked against the graph.
    `outcome_model` and `treatment_model` are scikit-learn estimators for "doubly_robust", which
    cross-fits them in `folds` folds.

    On a learned graph or a CPDAG, or with `equivalence=True`, the result also has the effect's
    `range` over the equivalent graphs that keep to `constraints`. `False` trusts the arcs.

    >>> import beliefnet as bn, pandas as pd
    >>> stones = pd.DataFrame(
    ...     {"size": list("SSSSLLLL"), "surgery": [1, 1, 0, 0] * 2, "cured": [1, 0] * 4}
    ... )
    >>> patients = bn.Dataset(stones, weights=[81, 6, 234, 36, 192, 71, 55, 25])
    >>> arcs = [("size", "surgery"), ("size", "cured"), ("surgery", "cured")]
    >>> found = effect(arcs, patients, "surgery", "cured")
    >>> round(found.value, 4), found.method, found.adjusted_for
    (0.0537, 'stratification', frozenset({'size'}))
    """
    g = graph_of(g)
    is_pattern = bool(undirected_edges(g)) and equivalence is not False
    question = Question.of(member_of(g) if is_pattern else g, treatment, outcome, hidden)
    if len(question.outcomes) > 1:
        raise ArgumentError(
            f"an effect is on one outcome; ask for {listing(question.outcomes)} in turn"
        )
    check_choice("equivalence", equivalence, (None, True, False))
    request = _Request(
        Observations(question.g, data),
        contrast,
        state,
        method="instrument" if method == "auto" and instrument is not None else method,
        given=None if adjust_for is None else frozenset(nodes_in(question.g, adjust_for)),
        instruments=frozenset(nodes_in(question.g, instrument)),
        fitting=CrossFitting(outcome_model, treatment_model, folds, seed),
        level=check_number("level", level, 0, 1, exclusive=True),
        max_size=check_integer("max_size", max_size, 1),
    )
    question = _as_measured(question, request.observations)
    if equivalence is False and constraints is not None:
        raise ArgumentError("constraints have no effect with equivalence=False")
    if equivalence is None:
        equivalence = is_pattern or is_learned(g) or constraints is not None
    if not equivalence:
        return request.answer(question)
    return _over_class(request, *equivalents(question, g if is_pattern else cpdag(g), constraints))


def _over_class(request: "_Request", question: Question, *others: Question) -> Effect:
    result = replace(request.answer(question), alternatives=tuple(map(request.alternative, others)))
    if others:
        warn(
            f"the data cannot direct the arcs that decide {question}: over equivalent graphs it "
            f"ranges from {span(result.range)}, and the value given is for one of them; if you "
            "know what came first, pass it as constraints, even if the search had them"
        )
    elif result.method == "no_causal_path" and is_learned(question.g):
        warn(
            f"{question} is 0 because the search found no causal path; it may miss a weak one, so "
            "name a `method`, such as doubly_robust or regression, to estimate it"
        )
    return result


@dataclass(frozen=True)
class _Request:
    """All that was asked, apart from the graph."""

    observations: Observations
    contrast: Any
    state: Label
    method: str
    given: Nodes | None
    instruments: Nodes
    fitting: CrossFitting
    level: float
    max_size: int

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        for options, are_set, methods in (
            ("adjust_for", self.given is not None, (*ADJUSTING, "instrument")),
            ("instrument", self.instruments, ["instrument"]),
            ("outcome_model or treatment_model", self.fitting.has_models, ["doubly_robust"]),
        ):
            if are_set and self.method not in ("auto", *methods):
                raise ArgumentError(
                    f"the method {self.method!r} has no use for {options}; {listing(methods)} does"
                )

    def answer(self, question: Question) -> Effect:
        @cache
        def study_of(nodes: Nodes) -> Study:
            table = self.observations.table(columns_used(question, nodes))
            return Study.of(table, question, self.contrast, self.state, self.max_size)

        planner = Planner(question, self.observations, study_of, self.fitting)
        plan = planner.plan(self.method, self.given, self.instruments)
        dropped = self.observations.report_dropped(columns_used(question, plan.nodes))
        _check_selection(question, plan)
        study = study_of(plan.nodes)
        value, standard_error = _estimate(plan, study, self.fitting)
        names, states = list(question.treatments), study.outcome.states
        return Effect(
            value=value * study.outcome.scale,
            standard_error=standard_error * study.outcome.scale,
            level=self.level,
            method=plan.method,
            treatment=names if len(names) > 1 else names[0],
            outcome=study.outcome.name,
            contrast=study.contrast,
            state=None if states is None else states[study.state or 0],
            adjusted_for=plan.given,
            mediators=plan.mediators,
            instruments=plan.instruments,
            estimand=plan.estimand,
            rows=(int if study.has_counts else float)(study.weights.sum()),
            dropped=dropped,
        )

    @quietly
    def alternative(self, question: Question) -> Effect | None:
        """The nodes that the user chose need not serve in another graph, nor need the method."""
        methods = [self.method] if question.causal_nodes and self.method in ADJUSTING else []
        for method in [*methods, "auto"]:
            with suppress(NotIdentifiableError, DataError):
                return replace(self, method=method, given=None, instruments=Nodes()).answer(
                    question
                )
        return None


def _estimate(plan: Plan, study: Study, fitting: CrossFitting) -> Estimate:
    if plan.method == "no_causal_path":
        return Estimate(0.0, 0.0)
    check_settings(study)
    if plan.method == "instrument":
        return two_stage(study, plan.instruments, plan.given)
    if plan.estimand:
        return plug_in(study, plan.estimand)
    check_overlap(study, plan.given)
    if plan.method == "front_door_regression":
        return front_door(study, plan.mediators, plan.given)
    if plan.method == "doubly_robust":
        return doubly_robust(study, plan.given, fitting)
    return (stratification if plan.method == "stratification" else regression)(study, plan.given)


def _check_selection(question: Question, plan: Plan) -> None:
    """Selection that says nothing more of the outcome only changes whose effect is averaged."""
    telling = d_connected(question.g, question.outcomes, plan.given.union(question.treatments))
    selected = telling.intersection(marked(question.g, "selected")) - plan.given
    if plan.method != "no_causal_path" and (selected := selected.difference(question.treatments)):
        warn(
            f"the graph says that the rows were selected by {named(selected)}, which is related to "
            "the outcome; that can bias the effect, and nothing here corrects for it"
        )


def _as_measured(question: Question, observations: Observations) -> Question:
    """A node that the data never give is hidden, whether or not that was said."""
    check_known(question.treatments + question.outcomes, observations.columns, "column")
    columns = observations.columns
    others = frozenset(question.g).difference(question.treatments, question.outcomes)
    absent = {n for n in others - question.hidden if n not in columns or columns[n].isna().all()}
    if relevant := absent & question.ancestors:
        warn(f"the data have no values for {named(relevant)}; name it in `hidden` if that is meant")
    return question.hiding(absent)
