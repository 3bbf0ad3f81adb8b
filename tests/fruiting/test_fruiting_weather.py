import csv
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from keyout import KeyoutError
from keyout.bundled.fruiting.weather import read_weather
from keyout.bundled.fruiting.windows import PARAMETERS, enough, histories, paper_parameters


@pytest.fixture
def read(tmp_path):
    def read(text, name="weather.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_weather(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "date,temperature,rain\n2020-09-01,20,25.4",
        "My station\n\nDate;Temp (°C);Rainfall [mm]\n01.09.2020;20,0;25,4",
        "date,temp_f,rain_in\n2020-09-01,68,1",
        "year,month,day,tmin,tmax,precipitation\n2020,9,1,15.5,24.5,25.4",
        "DATE,TMAX,TMIN,PRCP\n2020-09-01,250,150,254",
        "STATION,DATE,TAVG,PRCP\nUSW00000001,2020-09-01,68,1.00\nUSW00000001,2020-09-02,70,0.03",
        "DATE,TAVG,PRCP\n2020-09-01,20.0,25.4",
        "date,element,value,m,q\n20200901,TAVG,200,,\n20200901,PRCP,254,,\n20200901,SNOW,0,,",
        "STAID,SOUID,DATE,TG,RR\n1,2,20200901,200,254",
        "-BEGIN HEADER-\nNASA\n-END HEADER-\nYEAR,DOY,T2M,PRECTOTCORR\n2020,245,20,25.4",
        "latitude,longitude\n1,2\n\ntime,temperature_2m_mean (°F),precipitation_sum (inch),rain_sum (inch)\n"
        "2020-09-01,68,1,0",
    ],
)
def test_layouts_and_units_give_the_same_day(read, text):
    assert read(text)[""].loc["2020-09-01", ["temperature", "rain"]].tolist() == pytest.approx([20, 25.4])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,temperature,rain\n2020-09-01,68,0.1", "row 2, column 'temperature'.*°F"),
        ("date,temperature (°F),rain\n2020-09-01,68,0.1", "column 'rain': its unit is not clear"),
        ("date,TMAX,TMIN,PRCP\n2020-09-01,88,61,0", "unit"),
        ("date,PRCP\n2020-09-01,25", "its unit is not clear"),
        ("date,rain (gallons)\n2020-09-01,1", "its unit is not clear"),
        ("date,rain\n2020-09-01,-5", "row 2.*not possible"),
        ("date,temperature\n2020-01-01,(1.5)", "could be negative"),
        ("date,rain\n2020-09-01,wet", "row 2, column 'rain'"),
        ("date,rain\n2020-09-01,1\n2020-09-01,2", "rows 2 and 3"),
        ("date,rain\n03/04/05,1", "day/month or month/day"),
        ("date,wind\n2020-09-01,1", "no weather that is known"),
        ("rain,temperature\n1,2", "no dates"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(KeyoutError, match=cause):
        read(text)


def test_missing_codes_and_failed_checks_are_neither_rain_nor_frost(read):
    daily = read("date,temperature,rain\n2020-01-01,-999,-9999\n2020-01-02,-99.9,\n2020-01-03,-3,T")[""]
    assert daily.count().tolist() == [1, 1]
    assert daily.loc["2020-01-03"].tolist() == [-3, 0]
    flagged = read("DATE,TMIN,TMIN_FLAGS\n2020-01-01,-99,__0\n2020-01-02,20,_I0")[""]
    assert flagged["minimum"].tolist() == pytest.approx([-9.9, np.nan], nan_ok=True)


def test_hours_become_days_and_a_part_of_a_day_is_no_total(read):
    hours = pd.date_range("2020-09-01", periods=54, freq="h")
    daily = read("time,temperature_2m,rain\n" + "\n".join(f"{t:%Y-%m-%dT%H:%M},{t.hour},0.5" for t in hours))[""]
    assert daily.loc["2020-09-02"].to_dict() == {"temperature": 11.5, "minimum": 0, "rain": 12}
    assert daily.loc["2020-09-03"].isna().all()


def test_sites_keep_their_own_weather(read):
    weather = read("site,date,rain\nA,2020-09-01,1\nB,2020-09-01,2")
    assert {site: daily["rain"].item() for site, daily in weather.items()} == {"A": 1, "B": 2}


def test_a_folder_joins_variables_but_not_rival_values(read, tmp_path):
    read("date,rain\n2020-09-01,1", "weather_rain.csv")
    read("date,temperature\n2020-09-01,12", "weather_warmth.csv")
    assert read_weather(tmp_path)[""].iloc[0].to_dict() == {"rain": 1, "temperature": 12}
    read("date,rain\n2020-09-01,7", "weather_other.csv")
    with pytest.raises(KeyoutError, match="differ on the same days"):
        read_weather(tmp_path)


def test_a_gap_is_not_a_dry_day_and_a_long_one_is_no_window():
    daily = pd.DataFrame({"rain": 2.0}, index=pd.date_range("2020-08-01", "2020-09-30"))
    day = pd.DatetimeIndex(["2020-09-30"])
    assert paper_parameters(histories(daily.drop(pd.Timestamp("2020-09-28")), day))["rain_7d"].item() == 14
    assert np.isnan(paper_parameters(histories(daily.iloc[:-3], day))["rain_7d"].item())
    assert enough(histories(daily, daily.index), "rain").tolist() == [False] * 27 + [True] * 34


@pytest.mark.parametrize(
    ("name", "first_day"),
    [
        ("dwd-produkt_klima_tag_03379.txt", {"temperature": -2.9, "rain": 0, "humidity": 88, "pressure": 972.4}),
        ("ecad-TG_STAID000064.txt", {"temperature": -3}),
        ("ghcn-long-USW00023234.csv", {"temperature": 9.15, "rain": 0}),
        ("nasa-power-daily_ag_point.csv", {"temperature": -24.36, "humidity": 92.61, "pressure": 692.3}),
        ("nasa-power-daily_sb_point_LST.csv", {"temperature": -25.24, "humidity": 94.43}),
        ("omsz-BP_d.txt", {"temperature": -3, "rain": 0}),
        ("open-meteo-daily-imperial.csv", {"temperature": 10.83, "rain": 0.61}),
        ("open-meteo-daily.json", {"temperature": 24, "rain": 0, "humidity": 72}),
        ("open-meteo-hourly.csv", {"temperature": 13.79, "rain": 0}),
        ("../bay_area/weather.csv", {"temperature": 9.2, "rain": 0}),
    ],
)
def test_services_files_load_in_the_right_units(reference_data, name, first_day):
    daily = read_weather(reference_data / "fruiting/weather_formats" / name)[""]
    assert daily.iloc[0].drop("minimum", errors="ignore").to_dict() == pytest.approx(first_day, abs=0.01)
    assert daily["temperature"].min() > -30
    assert "rain" not in daily or daily["rain"].max() < 120


def test_the_19_parameters_match_plain_arithmetic_on_the_dwd_file(reference_data):
    path = reference_data / "fruiting/weather_formats/dwd-produkt_klima_tag_03379.txt"
    with path.open() as file:
        rows = {row["MESS_DATUM"]: row for row in csv.DictReader(file, delimiter=";", skipinitialspace=True)}
    days = [date(2015, 9, 20), date(2016, 3, 10), date(2019, 1, 5), date(2022, 10, 31)]
    ours = paper_parameters(histories(read_weather(path)[""], pd.DatetimeIndex(days)))
    for number, day in enumerate(days):
        back = [rows[f"{day - timedelta(n):%Y%m%d}"] for n in range(28)]
        sums = {
            key: {n: sum(float(row[key]) for row in back[:n]) for n in range(1, 29)} for key in ("TMK", "RSK", "UPM")
        }
        expected = [sums["TMK"][n] / n for n in (7, 14, 21, 28)]
        expected += [sums[key][n] for key in ("TMK", "RSK") for n in (7, 14, 21, 28)]
        expected += [sums["UPM"][n] / n for n in (1, 3, 7, 14, 21, 28)] + [float(back[0]["PM"]) - float(back[1]["PM"])]
        assert len(expected) == len(PARAMETERS) == 19
        assert ours.iloc[number].tolist() == pytest.approx(expected)
