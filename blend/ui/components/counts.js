// The linked view's counts as text, from the catalogue's templates.
const percent = (x) => `${Number((100 * x).toPrecision(x < 0.999 ? 3 : 6))}%`;

function texts(words, { n_ng, n_ok }, low, high, line) {
  const [tp, fp] = [low.tp, high.fp];
  const [fn, review_ng, review_ok] = [n_ng - tp, low.tp - high.tp, low.fp - high.fp];
  const share = (part, all, lacking) => (all ? percent(part / all) : lacking);
  const interval = (ends, all) => (all ? filled(words.interval, { low: percent(ends[0]), high: percent(ends[1]) }) : "");
  const reviewed = low !== high && n_ng && n_ok;
  const rate = reviewed && (line.defect_rate * review_ng) / n_ng + ((1 - line.defect_rate) * review_ok) / n_ok;
  const headline = reviewed ? words.with_review : !n_ng ? words.only_ok : n_ok ? words.both : words.only_ng;
  const reviews = reviewed && whole(Math.round(rate * line.parts_per_day));
  const known = n_ng && n_ok;
  const [bad, good] = [(line.defect_rate * fn) / n_ng, (1 - line.defect_rate) * (1 - fp / n_ok)];
  return {
    ppm_title: filled(words.ppm, { rate: percent(line.defect_rate) }),
    ppm: known && bad + good ? whole(Math.round((1e6 * bad) / (bad + good))) : "–",
    yield_loss: n_ok ? percent(((1 - line.defect_rate) * fp) / n_ok) : "–",
    headline: filled(headline, { fn: whole(fn), n_ng: whole(n_ng), fp: whole(fp), n_ok: whole(n_ok), reviews }),
    tp: whole(high.tp),
    fn: whole(fn),
    fp: whole(fp),
    tn: whole(n_ok - low.fp),
    review_ng: whole(review_ng),
    review_ok: whole(review_ok),
    escape: share(fn, n_ng, words.no_ng),
    overkill: share(fp, n_ok, words.no_ok),
    escape_interval: interval(low.escape, n_ng),
    overkill_interval: interval(high.overkill, n_ok),
    precision: share(high.tp, high.tp + fp, words.none_flagged),
    recall: share(tp, n_ng, words.no_ng),
    f1: n_ng ? ((2 * tp) / (2 * tp + fn + fp)).toFixed(3) : words.no_ng,
    accuracy: percent(1 - (fn + fp) / (n_ng + n_ok)),
  };
}
