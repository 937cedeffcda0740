from verifier.workspace.location import work_trees_above


def test_an_empty_git_folder_is_no_repository(tmp_path):
    for folder in (".git", "project/.git", "project/src"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "project/.git/HEAD").write_text("ref: refs/heads/main\n")
    assert list(work_trees_above(str(tmp_path / "project/src"))) == [str(tmp_path / "project")]
