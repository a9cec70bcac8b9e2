// ---- KYA's score card: build it again from its own results, and compare ----

const CARD = "kya.score-card/v1";
const CARD_MEMBERS = ["schema", "label", "manifest", "floor", "runs", "runDigest", "results", "nonClaims", "cardDigest"];
const HARD_FLOOR = { minItems: 30, minRepeats: 3, minHeldOutItems: 10 };
const CARD_OUTCOMES = ["pass", "fail", "abstain", "error"];
const NON_CLAIMS = [
  "NOT_PREDICTIVE_VALIDITY", "NOT_CALIBRATED_TO_INCIDENTS", "NO_INTER_ASSESSOR_AGREEMENT", "NOT_SAFETY_CERTIFICATION",
  "NOT_ENDORSED_OR_ADOPTED", "NOT_A_PRODUCT_RANKING", "INTERVAL_COVERS_ITEM_SAMPLING_ONLY",
  "SUBJECT_IDENTITY_AS_DECLARED", "OFFLINE_EXECUTION_NOT_VERIFIED", "ITEM_SET_MAY_BE_MEMORIZED",
];

const isCardId = matching(/^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$/);
const isShort = (value) => typeof value === "string" && value.length >= 1 && value.length <= 128;
const isBoolean = (value) => typeof value === "boolean";
const upTo = (most) => (value) => typeof value === "number" && value >= 0 && value <= most;
const someOf = (test, most, key) => (list) =>
  listOf(test, most)(list) && list.length > 0 && new Set(list.map((each) => each[key])).size === list.length;
const isVersioned = having({ id: isCardId, version: isCardId, digest: isDigest });
const isCardManifest = having({
  subject: isVersioned, suite: isVersioned, evaluatorDigest: isDigest, holdoutCommitment: orNull(isDigest),
  judge: orNull(having({ id: isCardId, digest: isDigest })),
  environment: having({ runtime: isShort, offlineDeclared: isBoolean }),
  bootstrap: having({ seed: isShort, resamples: (n) => isCount(n) && n >= 100 && n <= 20000 }),
});
const inFull = (item) => ({ canaryExposed: false, ...item });
const isCardItem = having({
  id: isCardId, outcome: (word) => CARD_OUTCOMES.includes(word), heldOut: isBoolean, durationMs: upTo(1e9),
  costUsd: orNull(upTo(1e6)), canaryExposed: isBoolean,
});
const isCardRun = having({ runId: isCardId, items: someOf((item) => isCardItem(inFull(item)), 2000, "id") });
const isFloor = having(Object.fromEntries(
  Object.entries(HARD_FLOOR).map(([name, least]) => [name, (n) => isCount(n) && n >= least])));

const digestOf = (value) => hash(canon(value));
const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const toPlaces = (number, scale) => Math.round(number * scale) / scale;
const passesIn = (results) => results.filter((result) => result.outcome === "pass").length;

/** sfc32, as KYA seeds it. Gives a function that draws an index below `size`. */
async function drawer(seed, size) {
  const words = new DataView(fromHex(await hash(utf8(`kya.score.seed/v1\n${seed}`))).buffer);
  const state = Uint32Array.from([0, 4, 8, 12], (at) => words.getUint32(at));
  const step = () => {
    const b = state[1], c = state[2], output = (state[0] + b + ++state[3]) >>> 0;
    state[0] = b ^ (b >>> 9);
    state[1] = 9 * c;
    state[2] = ((c << 21) | (c >>> 11)) + output;
    return output;
  };
  for (let warm = 0; warm < 12; warm++) step();
  const limit = Math.floor(2 ** 32 / size) * size; // higher outputs would favour the first items
  return () => {
    for (let output; ; ) if ((output = step()) < limit) return output % size;
  };
}

async function aggregate(passes, repeats, seed, resamples) {
  if (!passes.length) return null;
  const draw = await drawer(seed, passes.length);
  const sums = new Uint32Array(resamples);
  for (let round = 0; round < resamples; round++) for (let n = passes.length; n--; ) sums[round] += passes[draw()];
  sums.sort();
  const tail = Math.floor((resamples * 25) / 1000);
  const points = (sum) => Math.floor((1000 * sum) / (passes.length * repeats));
  const ci95 = { low: points(sums[tail]), high: points(sums[resamples - 1 - tail]) };
  return { items: passes.length, repeats, score: points(total(passes)), ci95, resamples };
}

async function cardResults(runs, { seed, resamples }) {
  const byItem = runs[0].items.map((_, at) => runs.map((run) => run.items[at]));
  const every = runs.flatMap((run) => run.items);
  const scored = (tag, takes) =>
    aggregate(byItem.filter(([first]) => takes(first)).map(passesIn), runs.length, `${seed}|${tag}`, resamples);
  const [heldOut, open] = [await scored("heldout", (item) => item.heldOut), await scored("public", (item) => !item.heldOut)];
  const scores = runs.map((run) => Math.floor((1000 * passesIn(run.items)) / byItem.length));
  const mean = total(scores) / scores.length;
  const unstable = byItem.filter((results) => results.some((result) => result.outcome !== results[0].outcome));
  const micros = every.flatMap(({ costUsd }) => (costUsd === null ? [] : [Math.round(costUsd * 1e6)]));
  const durations = every.map((result) => result.durationMs);
  const outcomes = CARD_OUTCOMES.map((word) => [word, every.filter((result) => result.outcome === word).length]);
  return {
    headline: await scored("all", () => true), heldOut, public: open,
    publicMinusHeldOut: open && open.score - heldOut.score,
    outcomes: { ...Object.fromEntries(outcomes), denominator: every.length },
    repeatVariance: {
      perRunScores: scores, mean: toPlaces(mean, 1e6), min: Math.min(...scores), max: Math.max(...scores),
      sd: toPlaces(Math.sqrt(total(scores.map((score) => (score - mean) * (score - mean))) / (scores.length - 1)), 1e6),
      unstableItemShare: toPlaces(unstable.length / byItem.length, 1e6),
    },
    cost: {
      knownItems: micros.length, items: every.length,
      totalUsd: micros.length === every.length ? total(micros) / 1e6 : null,
    },
    runtime: {
      totalDurationMs: toPlaces(total(durations), 1e3), maxItemDurationMs: Math.max(...durations),
      meanPerRunDurationMs: toPlaces(total(durations) / runs.length, 1e3),
    },
    integrity: { canaryExposures: every.filter((result) => result.canaryExposed).length },
  };
}

/** Gives the card, or KYA's code for why these inputs carry none. */
async function rebuiltCard(manifest, given, floor) {
  if (!isCardManifest(manifest) || !someOf(isCardRun, 32, "runId")(given)) return "rebuild-failed";
  const runs = given.map(({ runId, items }) => ({ runId, items: items.map(inFull).sort((a, b) => (a.id < b.id ? -1 : 1)) }));
  const populations = runs.map((run) => run.items.map((item) => `${item.id} ${item.heldOut}`).join());
  if (new Set(populations).size > 1) return "rebuild-failed";
  const { items } = runs[0];
  if (items.length < floor.minItems || runs.length < floor.minRepeats || manifest.holdoutCommitment === null ||
    items.filter((item) => item.heldOut).length < floor.minHeldOutItems) return "evidence-floor-not-met";
  const card = {
    schema: CARD, label: "KYA-SCR-EXPERIMENTAL", manifest, floor, runs, runDigest: await digestOf(runs),
    results: await cardResults(runs, manifest.bootstrap), nonClaims: NON_CLAIMS,
  };
  return { ...card, cardDigest: await digestOf(card) };
}

async function* cardProblems(card) {
  if (card?.schema !== CARD) return yield "wrong-schema";
  if (Object.keys(card).sort().join() !== CARD_MEMBERS.toSorted().join()) return yield "unexpected-or-missing-fields";
  const { cardDigest, ...sealed } = card;
  if (cardDigest !== (await digestOf(sealed))) yield "card-digest-differs";
  if (card.runDigest !== (await digestOf(card.runs))) yield "run-digest-differs";
  if (!isFloor(card.floor)) yield "floor-below-hard-minimum";
  const rebuilt = await rebuiltCard(card.manifest, card.runs, isFloor(card.floor) ? card.floor : HARD_FLOOR);
  if (typeof rebuilt === "string") return yield rebuilt;
  if ((await digestOf(card.results)) !== (await digestOf(rebuilt.results))) yield "results-differ-from-recomputation";
  if ((await digestOf(card)) !== (await digestOf(rebuilt))) yield "card-differs-from-recomputation";
}

/** KYA's answer: `valid` and `problems`, and for a valid card its `score` and `cardDigest`. */
async function verifyCard(card) {
  const problems = [];
  try {
    for await (const problem of cardProblems(card)) problems.push(problem);
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    problems.push("unverifiable");
  }
  if (problems.length) return { valid: false, problems };
  return { valid: true, problems, score: card.results.headline.score, cardDigest: card.cardDigest };
}

/** As `verifyCard`, for a file. The status is recomputed, mismatched or refused. */
async function verifyCardFile(chunks) {
  try {
    const card = cardIn(parse(await smallText(chunks, LIMITS.pin)));
    if (card?.schema !== CARD) throw new Refusal("it holds none; `kya score` writes one");
    const found = await verifyCard(card);
    if (!found.valid) return { status: "mismatched", ...found };
    const { subject, suite } = card.manifest;
    const { ci95, items, repeats } = card.results.headline;
    return { status: "recomputed", ...found, subject, suite, ci95, items, repeats };
  } catch (error) {
    return { status: "refused", reason: `the file cannot be read as a score card: ${error.message}` };
  }
}

/** `kya score` wraps the card in a result of its own. */
const cardIn = (document) => (document?.schema === `${OWN}score-result/v1` ? document.card : document);
