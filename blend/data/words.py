"""The words that engineers use for labels and for columns, in any case or width."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=65536)
def key(text: str) -> str:
    """One spelling for values that differ only in case, width, spaces or a trailing '.0'."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())
    if re.fullmatch(r"[+-]?[0-9]{1,18}([.,]0*)?", plain):
        return str(int(re.split("[.,]", plain)[0]))
    if re.fullmatch(r"-?[0-9]\.0*e\+0+", plain):
        return plain.split(".")[0]
    return plain


@lru_cache(maxsize=65536)
def tokens(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return tuple(re.findall(r"[0-9]+|[a-zà-öø-ÿ]+|[^\W\d_a-zà-öø-ÿ]+", spaced.casefold()))


SPACES = " \t\r\n\xa0\u3000\u200b\ufeff"
"""What stands around a cell's text without being part of it."""
OK = _set(
    "ok okay good pass passed normal io gut accept accepted conforming benign negative healthy "
    "nodefect nondefect nondefective defectfree goodpart bon conforme "
    "良品 良 正常 合格 合 可 ○ 〇 ◯ ◎ ⭕ ✓ ✔"
)
NG = _set(
    "ng nok notok nogood notgood bad defect defective fail failed anomaly anomalous abnormal nio "
    "schlecht defekt ausschuss reject rejected nonconforming faulty malignant positive ko scrap "
    "不良品 不良 異常 不合格 否 不可 欠陥 × ✕ ✖ ✗ ❌"
)
YES = _set("1 true yes y wahr ja vrai")
NO = _set("0 false no n falsch nein faux")
UNDECIDED = _set(
    "? ?? ??? unknown unlabeled unlabelled unchecked undecided unsure uncertain pending tbd todo "
    "review hold skip skipped untested nottested unbekannt offen 不明 保留 未判定 未検査 未確認 △"
)
MISSING = _set(
    "nan -nan na n/a n.a. <na> null none nil missing - -- --- — – . #n/a #nv #div/0! #value! "
    "#wert! #num! #zahl! #ref! #name? #null! 欠損"
) | {""}
NOTHING = _set("- -- --- — – ー none nil なし 無し 無 keine kein")
"""In a column of defects, these say that there is none."""
DOUBTFUL = _set(
    "retest recheck reinspect reinspection rework reworked repair borderline marginal suspect "
    "suspicious maybe doubt doubtful unclear check grey gray limit warning warn error other "
    "nacharbeit grenzfall 再検査 再検 再確認 再測定 "
    "要確認 要検査 確認中 手直し 限度 限度品 特採 グレー"
)
DEFECTS = _set(
    "scratch dent crack chip burr stain void hole bubble particle contamination broken bent cut "
    "short open missing pit blister kratzer riss delle "
    "キズ 傷 きず 打痕 割れ 欠け バリ 汚れ 異物 クラック"
)
TOTALS = _set(
    "total totals grandtotal subtotal sum mean average avg median min max count std stdev "
    "summe gesamt mittelwert 合計 総計 小計 計 平均"
)


def label_word(value: str) -> str:
    """A label without its punctuation: 'n.i.O.' is 'nio', and 'Not OK' is 'notok'."""
    plain = key(value)
    return plain if re.search("[0-9]", plain) else re.sub(r"[\s._/!\ufe0f-]", "", plain)


def is_label_word(value: str) -> bool:
    return label_word(value) in OK or label_word(value) in NG


@dataclass(frozen=True)
class Names:
    """Column names of one kind: `name in names`."""

    whole: frozenset[str] = frozenset()
    word: frozenset[str] = frozenset()

    def __contains__(self, name: str) -> bool:
        parts = tokens(name)
        if "".join(parts) in self.whole or not self.word.isdisjoint(parts):
            return True
        # Japanese has no spaces between words, and German joins them.
        return not name.isascii() and any(w in "".join(parts) for w in self.word if not w.isascii())

    def exactly(self, name: str) -> bool:
        return "".join(tokens(name)) in self.whole | self.word


TRUTH = Names(
    _set("y ytest groundtruth reference referenz"),
    _set("label labels truth gt target actual true trues 正解 ラベル 真値 目視"),
)
LABEL = Names(
    TRUTH.whole | _set("class status response quality okng ngok passfail fault klasse"),
    TRUTH.word
    | _set("result outcome verdict judgement judgment judge failure urteil ergebnis bewertung")
    | _set("判定 結果 良否 合否"),
)
VERDICT = Names(
    _set("status okng ngok passfail"),
    _set(
        "result results outcome verdict judgement judgment judge decision urteil ergebnis "
        "判定 結果 合否"
    ),
)
"""A machine's own output goes by these names as often as the truth does."""
PREDICTION = Names(
    _set("yhat top1 top1class top1label argmax"),
    _set("pred preds predict predicted prediction predictions inferred inference ai auto aoi")
    | _set("model modell vorhersage 予測 推論 推定 自動 モデル"),
)
SCORE = Names(
    _set("yhat"),
    _set("score scores prob probs proba probability logit logits confidence conf likelihood oof")
    | _set("model modell pred preds prediction predictor anomaly スコア モデル 異常度 確率 確信度"),
)
ID = Names(
    _set("no nr number part item sample key udi sn prüfling teil bauteil 品番 部品 ワーク"),
    _set("id uid uuid name filename file filepath path image img serial barcode clip partno")
    | _set("seriennummer datei dateiname bild 画像 ファイル 番号 シリアル 名前"),
)
NUMBERED = _set("id uid no nr num number serial code barcode")
INDEX = Names(_set("index idx row rowid level0 indexlevel0"), _set("unnamed"))
TIME = Names(_set("time zeit 時刻"), _set("timestamp datetime date datum 日時 日付"))
THRESHOLD = Names(_set("th thr"), _set("threshold thresh cutoff schwelle 閾値 しきい値"))
SETTING = Names(word=_set("seed epoch version"))
CONFIDENCE = Names(word=_set("confidence conf certainty 確信度 信頼度"))
PART = Names(
    _set("id uid sn part partid physicalpart item itemid sample sampleid unit unitid")
    | _set("workpiece piece teil bauteil prüfling ワーク"),
    _set("serial barcode dmc datamatrix seriennummer シリアル 個体 製造番号"),
)
KIND = Names(
    _set("product productname produkt split subset"),
    _set("category kategorie 品種 機種 製品 カテゴリ"),
)
"""Parts of another kind are other parts, even under the same name."""
LOT = Names(_set("los charge"), _set("lot batch group wafer patient gruppe ロット バッチ グループ"))
PERIOD = Names(word=_set("day week shift night tag schicht 日目"))
VIEW = Names(
    word=_set("camera cam view side face angle roi region trial run repeat kamera カメラ 面 回")
)
OF_ROW = Names(word=VIEW.word | _set("position operator inspector appraiser station 検査員"))
"""These tell a part's views or repeats apart, and are not the names of models."""
FOLD = Names(word=_set("fold kfold"))
CONTEXT = Names(
    _set("machineid cameraid lineid stationid operatorid operatorname modelname modelid"),
    _set("category split shift subset kategorie 品種 機種 カテゴリ"),
)
PRODUCT = Names(_set("product productname produkt line machine station section source 製品 ライン"))
VARIANT = Names(
    _set("product productname producttype productcode produkt parttype sku recipe category")
    | _set("kategorie 製品 製品名 カテゴリ"),
    _set("variant variante 品種 機種"),
)
SEVERITY = Names(_set("defectseverity"), _set("severity criticality schweregrad 重大度 致命度"))
STATION = Names(
    _set("stationid operatorid operatorname"),
    _set("station operator appraiser inspector prüfer 検査員 号機"),
)
PICTURE = Names(_set("path file filename filepath"), _set("picture image img photo bild 画像"))
PICTURE_TYPES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
BETWEEN_VIEWS = " | "
"""Between the names of a part's pictures, in one cell."""
SAMPLING = Names(_set("set"), _set("split subset partition phase"))
"""These say what a part was used for, and not what kind of part it is."""
DEFECT_TYPE = Names(
    _set("defect defecttype defectname defectclass defectcode defectkind defectcategory defectmode")
    | _set("failuretype failuremode faulttype anomalytype ngtype ngreason fehlerart fehlertyp"),
    _set("不良種 欠陥種 不良内容 不良モード 不良名 欠陥名 不良項目 不良分類"),
)
MODEL = Names(
    _set("model modelname modelid modell method detector algorithm algo classifier system variable")
    | _set("network モデル モデル名 手法")
)
SOURCE = "source"
"""The column that says which file a part came from, when files are put under each other."""


def is_heading(cell: str) -> bool:
    """Whether a cell can only be the name of a column."""
    known = any(names.exactly(cell) for names in (ID, LABEL, SCORE, LOT, MODEL))
    return known and not is_label_word(cell) and key(cell) not in YES | NO
