import pytest

from verifier.analysis.shell.model import UNKNOWN, Unreadable
from verifier.analysis.shell.sql import MAX_SQL, first_write


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("sqlite", "select 'delete; drop', \"update\", replace(a, 'x', 'y') from users; -- ; delete"),
        ("sqlite", "/* drop */ WITH t AS (SELECT 1) SELECT * FROM t UNION SELECT 2;"),
        ("sqlite", ".headers on\n.mode csv\nselect 1;\n.tables"),
        ("sqlite", "pragma table_info(users); pragma main.index_list('a'); pragma user_version"),
        ("sqlite", "explain query plan delete from users"),
        ("sqlite", "begin; select created, updated_at from t; commit"),
        ("sqlite", f"select * from {UNKNOWN} limit 1"),
        ("postgres", "\\dt+ public.*\n\\d users\nshow search_path; select $$; drop$$ \\gx"),
        ("postgres", "set search_path to a; explain (analyze, buffers) select 1; table users"),
        ("postgres", "\\copy (select 1) to 'out.csv' csv"),
        ("postgres", "select a->>'b', c::int from t where d ? 'x' for update"),
        ("sqlite", "attach 'b.db' as b; select * from b.t"),
        ("postgres", "begin; declare c cursor for select 1; fetch all from c; close c; reset all"),
        ("duckdb", "pivot a on b using sum(c)"),
        ("mysql", "status; check table a"),
        ("mysql", "show create table users; describe users; select insert('a', 1, 1, 'b')\\G"),
    ],
)
def test_reads(dialect, script):
    assert first_write(script, dialect) is None


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("sqlite", "select 1;DeLeTe from users"),
        ("sqlite", "with t as (select 1) insert into a select * from t"),
        ("sqlite", "with t as (select 1) delete from a"),
        ("sqlite", "replace into a values (1)"),
        ("sqlite", "vacuum"),
        ("sqlite", "pragma user_version = 2"),
        ("sqlite", ".mode csv\ndrop table a"),
        ("sqlite", ".import a.csv a"),
        ("sqlite", "select 'a\\'; drop table a; --'"),
        ("sqlite", f"{UNKNOWN}; update a set b = 1"),
        ("postgres", "with gone as (delete from a returning *) select * from gone"),
        ("postgres", "select * into b from a"),
        ("postgres", "select setval('a', 1)"),
        ("postgres", "explain analyze update a set b = 1"),
        ("postgres", "\\x\nexplain analyze update a set b = 1"),
        ("postgres", "do $$ begin delete from a; end $$"),
        ("postgres", "copy a from stdin"),
        ("postgres", "\\copy a from 'a.csv'"),
        ("postgres", "select 1 \\g\ntruncate a"),
        ("mysql", "select 1\\G delete from a"),
        ("mysql", "use shop\ndelete from a"),
        ("mysql", "set global read_only = 0"),
        ("mysql", "reset master"),
        ("postgres", "commit prepared 'a'"),
        ("sqlite", "select 1\ngo\ndelete from a"),
        ("tsql", "select 1 drop table a"),
        ("tsql", "declare @n int delete from a"),
    ],
)
def test_writes(dialect, script):
    assert first_write(script, dialect)


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("sqlite", UNKNOWN),
        ("sqlite", "select 1; select 'unclosed"),
        ("sqlite", ".read changes.sql"),
        ("postgres", "select 'drop table a' \\gexec"),
        ("mysql", "/*!50000 drop table a */"),
        ("mysql", "source changes.sql"),
        pytest.param("sqlite", "select " + "1" * MAX_SQL, id="long"),
    ],
)
def test_unknowable(dialect, script):
    with pytest.raises(Unreadable):
        first_write(script, dialect)
