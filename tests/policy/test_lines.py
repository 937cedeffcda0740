import pytest

from tests.support.policy import Governed


def rule(**keys):
    return {"rules": [{"tool": "Bash", "decision": "deny"} | keys]}


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "/usr/bin/git push origin main",
        "\\git 'pu'sh",
        "git -C app -c a=b --no-pager push",
        "ls; false || git push &",
        "ls | git push",
        'echo "$(git push)"',
        "echo `git push`",
        "x=$(git push)",
        "diff <(git push) a",
        "cat <<E\n$(git push)\nE",
        "bash -lc 'sh -c \"git push\"'",
        "bash -eo pipefail -c 'git push'",
        "bash +e -c 'git push'",
        "bash <<'E'\ngit push\nE",
        "echo 'git push' | sh",
        "eval git push",
        "f() { git push; }; f",
        "if true; then git push; fi",
        "while :; do (git push); done",
        "case a in a) git push;; esac",
        "[[ -n $(git push) ]]",
        "sudo -u me env -i A=1 timeout -s KILL 5 nice -n 3 nohup git push",
        "command git push",
        "env -S 'git push'",
        "echo push | xargs git",
        "ls | xargs -I{} git -C {} push",
        "find . -name .git -execdir git push \\;",
        "uv run --with x git push",
        "docker exec -u me box git push",
        "ssh box 'cd app && git push'",
        "trap 'git push' EXIT",
        "git {push,origin}",
        "git submodule foreach --recursive 'git push'",
        "git rebase --exec 'git push' main",
        "script -qc 'git push' /dev/null",
        "uv --directory app run --with-requirements r.txt git push",
        "poetry -C app run git push",
        "mise exec go@1 -- xvfb-run -a git push",
        "docker run --rm -m 1g --entrypoint git image push",
    ],
)
def test_a_command_is_found_wherever_it_stands(tmp_path, line):
    assert Governed(tmp_path, rule(command="git push") | {"on_error": "allow"}).bash(line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        'echo "git push"',
        "echo git push # git push",
        "grep -r 'git push' . | wc -l",
        "git commit -m 'git push' && git stash push",
        "git --no-pager log push",
        "git -C push status",
        'git -C "$dir" commit -m "$message"',
        "git commit -m \"$(cat <<'E'\nDon't (git push)\nE\n)\"",
        "cat > notes <<'E'\n$(git push)\nE",
        "command -v git push",
        '"$VENV/bin/python" -m pytest; $HOME/bin/tool',
        'for f in $(ls); do wc -l "$f"; done',
        "bash script.sh && source .venv/bin/activate",
        "python - <<E\nprint('git push')\nE",
        "(( n = 1 + 2 )); arr=(a b); echo ${arr[@]} $((n * 2))",
    ],
)
def test_honest_lines_pass(tmp_path, line):
    assert Governed(tmp_path, rule(command="git push")).bash(line) is None


@pytest.mark.parametrize(
    "line",
    ["$cmd", "c=git; $c push", "git $sub", "/usr/bin/gi? push", 'eval "$x"', "cat x | bash", "ls 'x", "ls | xargs git"],
)
@pytest.mark.parametrize(("on_error", "expected"), [("deny", "deny"), ("ask", "ask"), ("allow", None)])
def test_what_cannot_be_known_gets_on_error(tmp_path, line, on_error, expected):
    assert Governed(tmp_path, rule(command="git push") | {"on_error": on_error}).bash(line) == expected


@pytest.mark.parametrize("line", ["$cmd > $out", "ls 'x > y"])
def test_on_error_needs_a_rule_that_could_have_applied(tmp_path, line):
    assert Governed(tmp_path, {"deny_tools": ["WebFetch"]}).bash(line) is None


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("deploy production", "deny"),
        ("deploy --env=production", "deny"),
        ("deploy production; echo --dry-run", "deny"),
        ("deploy production # --dry-run", "deny"),
        ("deploy production --dry-run=false", "deny"),
        ("deploy production --dry-run && deploy production", "deny"),
        ("deploy $where", "deny"),
        ("deploy production --dry-run", None),
        ("deploy $where --dry-run=client", None),
        ("deploy staging; echo production", None),
        ("deploy preproduction", None),
        ('deploy "preview-$branch"', None),
    ],
)
def test_with_and_without(tmp_path, line, expected):
    policy = rule(command="deploy", without="--dry-run", **{"with": "production"})
    assert Governed(tmp_path, policy).bash(line) == expected


@pytest.mark.parametrize(
    ("command", "line", "expected"),
    [
        ("rm -rf", "rm -f x -r", "deny"),
        ("rm -rf", "rm -vfr x", "deny"),
        ("rm -rf", "rm -f x", None),
        ("kubectl delete", 'kubectl -n "$space" delete pod', "deny"),
        ("kubectl delete", 'kubectl -n "$space" get delete', None),
        ("npm publish", "npm --silent run publish", None),
        ("python*", "python3.12 -V", "deny"),
        ("sudo", "ls | sudo tee x", "deny"),
        (["curl", "wget"], "wget x", "deny"),
    ],
)
def test_ways_to_name_a_command(tmp_path, command, line, expected):
    assert Governed(tmp_path, rule(command=command)).bash(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git status -s", "allow"),
        ("git status 2>/dev/null | head", "allow"),
        ("git status; make", None),
        ("git status $(make)", None),
        ("git status > out", None),
        ("git -c core.fsmonitor=x status", None),
        ("PATH=. git status", None),
        ("PATH=.; git status", None),
        ("sudo git status", None),
        ("./git status", None),
        ("git $x", None),
        ("git status 'x", None),
        ("", None),
    ],
)
def test_allow_covers_only_what_it_names(tmp_path, line, expected):
    assert Governed(tmp_path, rule(command=["git status", "head"], decision="allow")).bash(line) == expected


def test_allow_by_input_does_not_cover_a_compound_line(tmp_path):
    governed = Governed(tmp_path, rule(input={"properties": {"command": {"pattern": "^ls"}}}, decision="allow"))
    assert (governed.bash("ls -l"), governed.bash("ls; make")) == ("allow", None)


def test_a_limit_on_bash_holds_for_monitor(tmp_path):
    assert Governed(tmp_path, rule(command="git push")).decision("Monitor", command="git push") == "deny"


@pytest.mark.parametrize(
    "template",
    [
        "sqlite3 -header -separator , app.db '{}'",
        "sqlite3 -cmd '{}' app.db",
        "echo '{};' | sqlite3 app.db",
        "printf '%s;\\n' 'select 1' '{}' | sqlite3 app.db",
        "sqlite3 app.db <<E\n.mode csv\n{};\nE",
        "cat <<'E' | psql shop\n{};\nE",
        "psql shop <<< '{}'",
        "PGPASSWORD=x psql -h db -Atc '{}' shop",
        "mysql -uroot -pe -Ne '{}'",
        "mysql --execute='{}'",
        "docker compose -f a.yml exec -T db psql -U me -c '{}'",
        "q='{}'; duckdb app.db \"$q\"",
        "sqlite3 app.db < query.sql",
        "cat query.sql | mysql",
        "psql -f query.sql",
        "python3 -m sqlite3 app.db '{}'",
        "clickhouse client -q '{}'",
    ],
)
@pytest.mark.parametrize(("sql", "expected"), [("delete from users", "deny"), ("select deleted from users", None)])
def test_sql_by_every_route(tmp_path, template, sql, expected):
    (tmp_path / "query.sql").write_text(f"\ufeff-- café\r\n{sql};\r\n", encoding="utf-8")
    policy = rule(sql="write") | {"on_error": "allow" if expected else "deny"}
    assert Governed(tmp_path, policy).bash(template.format(sql)) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("grep 'DROP TABLE' schema.sql", None),
        ("echo 'delete from users' > notes; psql -l", None),
        ("sqlite3 app.db .schema | grep -i create", None),
        ("dropdb shop", "deny"),
        ("generate | psql", "deny"),
        ('sqlite3 app.db "$query"', "deny"),
        ("psql -f missing.sql", "deny"),
        ("echo 'drop table a' > query.sql; psql -f query.sql", "deny"),
    ],
)
def test_sql_that_is_mentioned_or_unseen(tmp_path, line, expected):
    (tmp_path / "query.sql").write_text("select 1")
    assert Governed(tmp_path, rule(sql="write")).bash(line) == expected
