"""What `help()` and a type checker know of the public names."""

import inspect
import re
from typing import Any

import pytest

import idseval
from idseval.api.confusion import _Figures
from idseval.metrics.registry import class_metrics, count_metrics


def public_functions():
    for name in idseval.__all__:
        if inspect.isfunction(member := getattr(idseval, name)):
            yield member
        elif member in (idseval.Accumulator, idseval.Confusion, idseval.Curve, idseval.Report):
            methods = (getattr(member, name) for name in vars(member) if not name.startswith("_"))
            yield from (method for method in methods if inspect.isroutine(method) and callable(method))


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda function: function.__qualname__)
def test_each_parameter_has_a_type_and_is_documented(function):
    parameters = [parameter for name, parameter in inspect.signature(function).parameters.items() if name != "self"]
    assert [it.name for it in parameters if it.annotation in (Any, inspect.Parameter.empty)] == []
    assert [it.name for it in parameters if not re.search(rf"\b{it.name}\b", function.__doc__ or "")] == []


def test_a_type_checker_knows_the_metrics_of_a_matrix():
    names = {metric.name.removeprefix("class_") for metric in (*count_metrics(2), *class_metrics(2))}
    assert set(_Figures.__annotations__) == names | {"tp", "fp", "fn", "tn"}


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match=r"^counts\(\) got an unexpected keyword argument 'cluster'$"):
        idseval.counts("tp=1,fp=2,fn=3,tn=4", cluster="host")
