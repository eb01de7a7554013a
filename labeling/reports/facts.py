"""Polars expressions that several figures use."""

import polars as pl

from labeling.reports.scope import UNSTATED


def stated(name: str) -> pl.Expr:
    return pl.col(name).replace("", UNSTATED)


def percent(flag: pl.Expr) -> pl.Expr:
    return flag.mean() * 100
