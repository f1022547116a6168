from onps.automata import dyck, load


def test_writes_the_machine(onps, tmp_path):
    assert onps("dyck", 2, "--depth", 3, "-o", tmp_path / "d.json", "--json").json["states"] == 15
    assert load(tmp_path / "d.json") == dyck(2, 3)


def test_statuses_of_bad_input_and_of_a_limit(onps, tmp_path):
    assert onps("dyck", 0, "-o", tmp_path / "d.json").status == 2
    assert onps("dyck", 1, "-o", tmp_path / "missing" / "d.json").status == 2
    refused = onps("dyck", 2, "--depth", 40, "--budget", 100, "-o", tmp_path / "d.json")
    assert (refused.status, "budget of 100" in refused.err) == (3, True)
    assert not list(tmp_path.iterdir())


def test_standard_output_holds_the_machine_alone(onps):
    assert onps("dyck", 1, "-o", "-", "--json").json["format"] == "onps-machine"
