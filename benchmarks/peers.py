"""What someone might write instead of keyout, for `speed.py` to time. RealMLP needs `pip install ".[peers]"`.

peers.py run|train MODEL TABLE TARGET    MODEL is forest or realmlp. `run` prints top-1 on the authors' split
peers.py poisonous MODEL TABLE           how many poisonous records it calls edible, in the paper's three folds
peers.py identify MODEL TABLE            the five likeliest taxa, as CSV
peers.py rembg FOLDER                    a mask for each image
"""

import pickle
import sys
from pathlib import Path

NOT_CHARACTERS = ["id", "species", "section", "continent", "class"]


def features(table):
    import pandas as pd

    table = table.drop(columns=NOT_CHARACTERS, errors="ignore")
    numbers = table.select_dtypes("number")
    states = []
    for name in table.columns.difference(numbers.columns):
        codes, cells = pd.factorize(table[name].fillna(""))
        states.append(pd.Series(cells).str.get_dummies(";").add_prefix(name).iloc[codes].set_axis(table.index))
    return pd.concat([numbers, *states], axis=1).astype("float32")


def fitted(name, x, y):
    """Both with their usual settings, on every core. RealMLP takes no gaps, so each gets the median."""
    if name == "forest":
        from sklearn.ensemble import RandomForestClassifier

        model = RandomForestClassifier(300, n_jobs=-1, random_state=0)
    else:
        from pytabkit import RealMLP_TD_Classifier

        model = RealMLP_TD_Classifier(device="cpu", random_state=0)
    return model.fit(x.fillna(x.median()).to_numpy(), y.to_numpy(object)), x.median()


def run(name, path, target):
    import pandas as pd

    table, part = pd.read_csv(path), pd.read_csv(Path(path).with_name("splits.csv"))["authors"]
    x, y = features(table), table[target]
    model, medians = fitted(name, x[part == "train"], y[part == "train"])
    print(f"{(model.predict(x[part == 'test'].fillna(medians).to_numpy()) == y[part == 'test']).mean():.1%}")


def poisonous(name, path):
    import numpy as np
    import pandas as pd

    table = pd.read_csv(path)
    x, y, missed = features(table), table["class"], 0
    for test in np.array_split(np.arange(len(y)), 3):
        model, _ = fitted(name, x.drop(index=test), y.drop(index=test))
        missed += ((model.predict(x.iloc[test].to_numpy()) == "e") & (y[test] == "p")).sum()
    print(missed)


def train(name, path, target):
    import pandas as pd

    table = pd.read_csv(path)
    Path(f"{name}.pickle").write_bytes(pickle.dumps(fitted(name, features(table), table[target])))


def identify(name, path):
    import numpy as np
    import pandas as pd

    model, medians = pickle.loads(Path(f"{name}.pickle").read_bytes())
    x = features(pd.read_csv(path)).reindex(columns=medians.index, fill_value=0).fillna(medians)
    chances = model.predict_proba(x.to_numpy("float32"))
    best = np.argsort(-chances, axis=1)[:, :5]
    columns = pd.DataFrame(model.classes_[best]), pd.DataFrame(np.take_along_axis(chances, best, axis=1).round(6))
    pd.concat(columns, axis=1).to_csv(f"{name}.csv", index=False)


def rembg(folder):
    from PIL import Image
    from rembg import new_session, remove

    session = new_session("u2net")
    Path("rembg").mkdir(exist_ok=True)
    for path in [folder] if Path(folder).is_file() else Path(folder).glob("*/*"):
        remove(Image.open(path), session=session, only_mask=True).save(f"rembg/{Path(path).stem}.png")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
