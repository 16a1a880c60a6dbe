import json

from harness.fuzzing import every_format, post_damaged, run_schemathesis, status_of


def test_the_service_keeps_to_its_description(server, tmp_path):
    run_schemathesis(server, tmp_path, "--seed 0 --max-examples 5 --phases fuzzing")


def test_damaged_files_get_answers_or_refusals_in_strict_json(client):
    statuses = post_damaged(client, every_format(), 6)
    assert statuses["ok"]
    assert statuses["unreadable"]


def test_every_file_of_the_format_corpus_gets_strict_json_and_no_class(client, reference_data):
    folder = reference_data / "formats"
    for name in json.loads((folder / "expected.json").read_text()):
        reply = client.post("/explain", content=(folder / name).read_bytes())
        assert status_of(reply) not in ("ok", "several"), name


def test_a_binary_body_where_json_belongs_is_refused_without_an_echo(client):
    headers = {"content-type": "application/json"}
    reply = client.put("/shots/1/label", content=b"\x89PNG\xff" * 99, headers=headers)
    assert (reply.status_code, "PNG" in reply.text) == (400, False)
