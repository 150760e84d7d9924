from postcond import Contract, checks
from postcond.runs.tasks import Task


def test_a_contract_built_in_python_takes_the_parameters_of_its_task():
    task = Task("a", "Open it.", Contract([checks.Title("Order ${id}")]), params={"id": 1, "unused": 2})
    assert task.parameter_names == {"id"}
    assert task.contract_for({"id": 7}).document["expect"] == [{"title": "Order 7"}]
