from onps.empirical.study import storage


def test_figures_are_kept_until_the_code_changes(tmp_path, monkeypatch):
    assert {"ngram.py", "measures.py", "machine.py"} <= {path.name for path in storage._sources()}
    code = tmp_path / "model.py"
    monkeypatch.setattr(storage, "_sources", lambda: [code])

    def figures(source, value):
        code.write_text(source)
        return storage.Cache(tmp_path / "cache", print).figures("key", lambda: {"loss": value})

    assert figures("old", 1) == figures("old", 2) == {"loss": 1}
    assert figures("new", 3) == {"loss": 3}
