"""Schemathesis makes requests from the OpenAPI document, valid ones and others. None may get a 500."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

from tests.running import texts

pytestmark = pytest.mark.slow
ITEMS, TRUTH = texts(40)
EXAMPLES = 6


def test_no_request_is_answered_with_a_500(own_server):
    server = own_server().start()
    admin, faults, reached = server.admin, [], set()
    document = schemathesis.openapi.from_dict(admin.ok("GET", "/openapi.json"))
    project = admin.project(ITEMS)
    admin.label(project, admin.batch(project, 30), TRUTH)
    admin.settle(project)
    someone = admin.ok("POST", "/users", name="someone", role="annotator")["id"]
    # With names that exist, a request gets past the 404. No address is made up, since the server would call it.
    real = {"project": project.rpartition("/")[2], "user_id": someone, "token_id": 10**6}
    known = {"item": "t1", "label": "food", "url": f"{server.url}/nothing", "callback_url": server.url}

    def grounded(value):
        if isinstance(value, dict):
            return {
                name: known.get(name) if name in known else grounded(each) for name, each in value.items()
            }
        return list(map(grounded, value)) if isinstance(value, list) else value

    def send(case):
        case.path_parameters |= {name: real[name] for name in real.keys() & case.path_parameters}
        case.body, case.query = grounded(case.body), grounded(case.query)
        reply = case.call(base_url=server.url, headers={"Authorization": f"Bearer {admin.token}"})
        if reply.status_code >= 500:
            faults.append((case.operation.label, case.query, case.body, reply.text))
        if reply.status_code < 300:
            reached.add(case.operation.label)

    operations = [each.ok() for each in document.get_all_operations()]
    for operation in sorted(
        operations, key=lambda each: (each.method != "get", each.method == "delete", -len(each.path))
    ):
        takes_input = operation.query or operation.body
        for mode in list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]:
            quick = settings(
                max_examples=EXAMPLES if takes_input else 2,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            quick(given(operation.as_strategy(generation_mode=mode))(send))()
    assert faults == [], server.log.read_text()[-3000:]
    assert len(reached) > len(operations) / 2
