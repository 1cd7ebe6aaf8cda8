"""Production lots over time: the chart, the alarms and their names."""

import numpy as np
import pandas as pd
import pytest
from made import saved

import blend
from benchmarks import monitoring as simulated
from blend.roc.p_chart import PChart
from blend.study import intake, production


def lot(seed, n=800, defects=0.02, shift=0.0, labelled=False):
    rng = np.random.default_rng(seed)
    ng = rng.random(n) < defects
    table = pd.DataFrame(
        {
            "id": [f"s{seed}-{k}" for k in range(n)],
            "score": rng.normal(shift + rng.normal(0, 0.05) + 5 * ng),
        }
    )
    return table.assign(label=np.where(ng, "NG", "OK")) if labelled else table


RULE = blend.fit(lot(999, 3000, 0.2, labelled=True), threshold=2.0, max_escape=0.02).rule


@pytest.fixture
def days(tmp_path):
    RULE.save(tmp_path / "r.json")
    return lambda tables: [
        saved(tmp_path, f"day{n + 1}.csv", table) for n, table in enumerate(tables)
    ]


def test_the_published_p_chart_and_laneys_factor(shared):
    trial = pd.read_csv(shared / "reference/qcc_orangejuice.txt", sep="\t").query("trial")
    rejected, parts = trial["D"].to_numpy(), trial["size"].to_numpy()
    laney = PChart.laney(rejected, parts)
    low, high = PChart(laney.centre).limits(parts)
    assert (laney.centre, low[0], high[0]) == pytest.approx(
        (0.2313333, 0.0524275, 0.4102391), abs=1e-7
    )
    assert trial["sample"][rejected / parts > high].tolist() == [15, 23]
    # With lots of one size, Laney's chart is the individuals chart of the rates.
    assert laney.limits(parts)[1][0] == pytest.approx(
        laney.centre + 2.66 * np.abs(np.diff(rejected / 50)).mean(), abs=1e-4
    )


@pytest.mark.parametrize("ordinary", [1, 2, 4, 6])
def test_the_limits_leave_out_the_lots_that_have_changed(days, ordinary):
    lots = [*map(lot, range(ordinary)), lot(50, shift=1.2)]
    table = blend.monitor(RULE, days(lots)).table()
    share = np.mean([(each["score"] >= 2).mean() for each in lots[:-1]])
    plain = share + 3 * np.sqrt(share * (1 - share) / 800)
    assert table["reject_rate"].iloc[-1] > table["upper_limit"].iloc[-1]
    assert ordinary > 4 or table["upper_limit"].iloc[-1] >= plain - 1e-12


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"shift": 0.5}, "up", "causes overkill"),
        ({"shift": -0.5}, "down", "risks escapes"),
        ({"defects": 0.15}, "defects", "more real defects"),
    ],
)
def test_a_change_is_named_with_its_first_lot(run, days, change, kind, words):
    tables = [lot(n, **(change if n >= 11 else {})) for n in range(14)]
    files = sorted(days(tables))
    code, found, _ = run(["monitor", "r.json", *files, "--json"])
    assert [
        (each["lot"], each["parts"], each["rejected"], each["alarm"]) for each in found["lots"]
    ] == [
        (f"day{n + 1}", 800, (table["score"] >= 2).sum(), n >= 11) for n, table in enumerate(tables)
    ]
    assert code == 1 and [(each["kind"], each["since"]) for each in found["changes"]] == [
        (kind, "day12")
    ]
    assert words in found["changes"][0]["text"]
    assert run(["monitor", "r.json", *days(tables[:11])])[0] == 0


@pytest.mark.parametrize(("factor", "words"), [(1.6, "spread more"), (0.6, "spread less")])
def test_another_spread_around_the_same_centre_is_an_alarm(days, factor, words):
    tables = [lot(n) for n in range(12)]
    for table in tables[9:]:
        # The same parts stay on each side of the threshold, so the reject rate tells nothing.
        table["score"] = table["score"].where(
            table["score"] >= 2, (factor * table["score"]).clip(upper=1.99)
        )
    found = blend.monitor(RULE, days(tables)).summary()
    assert [each["alarm"] for each in found["lots"]] == [n >= 9 for n in range(12)]
    assert [(each["kind"], each["since"]) for each in found["changes"]] == [("spread", "day10")]
    assert words in found["changes"][0]["text"]


def test_one_file_with_a_lot_or_a_time_column_gives_the_same(tmp_path):
    tables = [lot(n, shift=0.6 * (n > 7)) for n in range(12)]
    whole = pd.concat(tables, keys=range(12)).droplevel(1).sample(frac=1, random_state=0)
    stamps = [
        f"{day + 25:02}.01.2026 08:00" if day < 7 else f"{day - 6:02}.02.2026 08:00"
        for day in whole.index
    ]
    for table in (whole.assign(lot=[f"L{n + 1}" for n in whole.index]), whole.assign(time=stamps)):
        found = blend.monitor(RULE, saved(tmp_path, "all.csv", table)).table()
        assert found["rejected"].tolist() == [(each["score"] >= 2).sum() for each in tables]
        assert found["alarm"].tolist() == [False] * 8 + [True] * 4


def test_a_study_takes_the_days_as_they_come_and_an_old_alarm_does_not_fail_a_new_day(run, days):
    files = days([lot(n, shift=1.5 * (n == 4)) for n in range(7)])
    codes = [
        run(["monitor", "r.json", file, "--study", "s.study"])[0] for file in (*files, files[-1])
    ]
    assert codes == [0, 0, 0, 0, 1, 0, 0, 0]
    saved(files[0].parent, "day7.csv", pd.concat([lot(6), lot(70, 100)]))
    found = run(["monitor", "r.json", files[-1], "--study", "s.study", "--json"])[1]
    assert [each["parts"] for each in found["lots"]] == [800] * 6 + [900]
    assert run("monitor r.json s.study --json")[1]["lots"] == found["lots"]


@pytest.mark.parametrize(
    ("kind", "broken"),
    [
        ("units", lambda values: values + 273.15),
        ("units", lambda values: values * 1.8 + 32),
        ("wild", lambda values: values.mask(values.index % 20 == 0, 9999)),
        ("stuck", lambda values: values * 0 + 23),
        ("missing", lambda values: values.mask(values.index % 4 == 0)),
    ],
)
def test_a_broken_measurement_is_called_by_its_name(kind, broken):
    table = lot(1, 2000, 0.2, labelled=True).assign(
        heat=np.random.default_rng(0).normal(23, 1.5, 2000)
    )
    rule = blend.fit(
        blend.load(table, features=["heat"]),
        "one-stage",
        blend.Settings(stages=blend.Stages(second="logistic")),
    ).rule
    later = lot(2).assign(heat=np.random.default_rng(1).normal(23, 1.5, 800))
    assert not blend.monitor(rule, later).alarm and not blend.apply(rule, later).summary()["shift"]
    later["heat"] = broken(later["heat"])
    assert [(s.kind, s.column) for s in blend.monitor(rule, later).signals[0]] == [(kind, "heat")]
    assert blend.apply(rule, later).summary()["shifts"][0]["kind"] == kind


def test_an_audit_can_withdraw_met_but_a_biased_one_cannot_prove_anything(run, days):
    bad = lot(5, defects=0.1, labelled=True)
    bad.loc[(bad["label"] == "NG") & (bad.index % 3 == 0), "score"] -= 5
    code, found, _ = run(["monitor", "r.json", *days([lot(4), bad]), "--json"])
    assert (code, found["status"], found["withdrawn"]) == (1, "not met", True)

    rejects = lot(6, 4000, 0.1, labelled=True)
    rejects["label"] = rejects["label"].where(rejects["score"] >= 2)
    assert blend.verify(RULE, rejects).summary()["ng_counted"] == 0
    own = lot(7).assign(result=lambda table: np.where(table["score"] >= 2, "NG", "OK"))
    assert run(["monitor", "r.json", *days([own]), "--json"])[1]["status"] is None


def test_another_mix_of_variants_is_no_shift():
    data = blend.example("variants")
    rule = blend.fit(data, settings=blend.Settings(by_variant=True)).rule
    table = data.table().drop(columns=["label", "defect_type", "lot"])
    assert not blend.monitor(rule, table[table["variant"] == "bracket"]).alarm


def test_the_verdict_file_keeps_the_lot_and_the_time(run, days):
    (path,) = days([lot(1, 20).assign(lot=20260301, time="2026-03-01 08:00")])
    run(["apply", "r.json", path, "--out", "v.csv"])
    assert pd.read_csv("v.csv").iloc[0][["lot", "time"]].tolist() == [20260301, "2026-03-01 08:00"]


def test_stable_lots_seldom_raise_an_alarm_and_a_step_is_soon_named():
    assert simulated.stable(25)[0] <= 0.005
    assert (simulated.changed(np.full(2, -0.5), 25, 1)[0] <= 2).mean() >= 0.9


@pytest.mark.parametrize(
    "style",
    [
        "%m/%d/%y %H:%M",
        "%d.%m.%y %H:%M",
        "%d-%b-%y",
        "%Y%m%d_%H%M%S",
        "%b %d, %Y %H:%M",
        "%a %b %d %H:%M:%S %Y",
        "%s",
        "%Y%m%d%H%M%S",
    ],
)
def test_days_are_found_in_any_form_of_time(tmp_path, style):
    whole = pd.concat([lot(n, 300, shift=-1.0 * (n > 5)) for n in range(8)], ignore_index=True)
    moments = pd.Timestamp("2026-03-27 08:00") + pd.to_timedelta(
        whole.index // 300 * 86_400 + whole.index % 300 * 7, "s"
    )
    stamps = (
        (moments - pd.Timestamp(0)) // pd.Timedelta("1s")
        if style == "%s"
        else moments.strftime(style)
    )
    found = blend.monitor(RULE, saved(tmp_path, "a.csv", whole.assign(InspectionTime=stamps)))
    assert found.table()["alarm"].tolist() == [False] * 6 + [True] * 2


@pytest.mark.parametrize(("start", "defects"), [(1, 0.25), (5, 0.6), (8, 0.13), (0, 0.6)])
def test_more_defects_are_named_however_early_or_many(days, start, defects):
    found = blend.monitor(
        RULE, days([lot(n, defects=defects if n >= start else 0.02) for n in range(9)])
    )
    assert [[s.kind for s in each] for each in found.signals] == [
        ["defects"] * (n >= start) for n in range(9)
    ]


def test_weeks_go_by_their_year(tmp_path):
    names = ["KW51_2026", "KW52_2026", "KW01_2027"]
    files = [saved(tmp_path, f"{name}.csv", lot(n)) for n, name in enumerate(names)]
    assert blend.monitor(RULE, sorted(files)).table()["lot"].tolist() == names


def test_each_variant_is_watched_and_an_unknown_one_is_a_reject():
    data = blend.example("variants")
    rule = blend.fit(data, settings=blend.Settings(by_variant=True)).rule
    table = data.table()[~data.labels].drop(columns=["label", "defect_type", "lot"])
    sunk = table.assign(camera=table["camera"] - 0.05 * (table["variant"] == "bracket"))
    assert [(s.kind, s.column) for s in blend.monitor(rule, sunk).signals[0]] == [
        ("down", "camera (bracket)")
    ]
    found = blend.monitor(
        rule, table.assign(variant=table["variant"].astype(str).replace("cover", "lid"))
    )
    assert (
        found.signals[0][0].kind == "variant"
        and found.lots[0].rejected >= (table["variant"] == "cover").sum()
    )


def test_a_withdrawal_outlasts_other_data_and_labels_that_follow_make_no_new_lot(run, days):
    bad = lot(5, defects=0.1, labelled=True)
    bad.loc[bad["label"] == "NG", "score"] -= 4
    for table in (bad.drop(columns="label"), bad):
        run(["monitor", "r.json", *days([table]), "--study", "s.study"])
    found = production.monitoring(
        intake.with_data(blend.Study.open("s.study"), blend.example("a")), RULE
    )
    assert len(found.lots) == 1 and found.broken and found.headline().startswith("Alarm")


def test_an_audit_of_only_known_parts_leaves_the_bound_as_it_was(run):
    _, fitted, _ = run("fit lot1.csv --method sum --max-escape 0.3 --out rule.json --json")
    found = blend.monitor("rule.json", "lot1.csv")
    assert found.verdict.escape.high == fitted["escape_high"]


@pytest.mark.parametrize("models", [1, 4])
def test_a_rule_without_a_proof_is_held_against_its_true_share_at_sign_off(models):
    def table(seed, defects):
        one, rng = lot(seed, 1500, defects, labelled=True), np.random.default_rng(seed + 100)
        return one.assign(**{f"score{n}": rng.normal(0, 0.1, 1500) for n in range(1, models)})

    first = table(1, 0.05)
    rule = blend.fit(first, "sum" if models > 1 else "single", threshold=0.5).rule
    held = np.mean(blend.apply(rule, first).table()["verdict"] == "NG")
    assert held > 0.3 and not blend.monitor(rule, table(2, 0.05).drop(columns="label")).alarm
    if models == 1:
        ((signal,),) = blend.monitor(rule, table(3, 0.5).drop(columns="label")).signals
        assert signal.message.figures["before"] == pytest.approx(held, abs=0.002)
