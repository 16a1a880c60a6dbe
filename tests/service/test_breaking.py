from fuzz import every_format, post_damaged, run_schemathesis


def test_the_service_keeps_to_its_description(server, tmp_path):
    run_schemathesis(server, tmp_path, "--seed 0 --max-examples 5 --phases fuzzing")


def test_damaged_files_get_answers_or_refusals_in_strict_json(client):
    statuses = post_damaged(client, every_format(), 6)
    assert statuses["ok"]
    assert statuses["unreadable"]
