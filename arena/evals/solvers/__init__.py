"""How a model is asked, apart from what an eval asks."""

from arena.evals.solvers.specs import SOLVERS, SolverSpec, parse_solver

__all__ = ["SOLVERS", "SolverSpec", "parse_solver"]
