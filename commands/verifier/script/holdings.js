// ---- What the checked records say: builds, their runs and their incidents ----

// The members of these records are not checked, so none is taken for granted.
const listIn = (value) => (Array.isArray(value) ? value : []);
const wordIn = (value, otherwise) => (typeof value === "string" ? value : otherwise);
const isOfFamily = (type, family) => TYPES.has(type) && type.startsWith(`${OWN}${family}/`);

/** It keeps counts and names only, so that its size does not follow the number of items. */
class Holdings {
  builds = new Map();
  granted = new Map();
  taskOfDocument = new Map();
  documentsOfPlan = new Map();
  results = new Map();
  endings = [];
  incidents = [];

  note({ type, payload, payloadDigest, record, signer, seq }) {
    const subject = payload.subjectDigest;
    if (type === GRANT) this.granted.set(payload.keyId, payload.name);
    else if (type === "kya.manifest/v1") this.builds.set(payloadDigest, buildName(payload.agent));
    else if (type === "kya.profile/v1") this.taskOfDocument.set(payloadDigest, wordIn(payload.id, null));
    else if (isOfFamily(type, "pass-rate-evaluator")) this.taskOfDocument.set(payloadDigest, wordIn(payload.task, null));
    else if (isOfFamily(type, "plan")) this.documentsOfPlan.set(record, [payload.evaluatorDigest, payload.profileDigest]);
    else if (isOfFamily(type, "item-results")) this.results.set(record, { signer, ...tallyOf(listIn(payload.items)) });
    else if (isOfFamily(type, "result-table")) this.results.set(record, { signer, ...tallyOfTable(payload) });
    else if (isOfFamily(type, "attempt-end")) this.endings.push({ ...payload, signer, record });
    else if (type === "kya.incident/v1") this.incidents.push({ ...payload, signer, seq });
    else if (type === "kya.evidence/v1") {
      const { profileDigest, runId, observedAt } = payload;
      this.results.set(record, { signer, subject, profileDigest, runId, observedAt, ...tallyOf([payload]) });
    }
  }

  /** `streams` is a slice's list. Where it lacks a manifest's stream, the build is not `complete`. */
  summary(streams) {
    const [listed, builds] = [streams && new Set(streams), new Map()];
    const buildOf = (subject) => {
      const build = this.builds.get(subject) ?? `the manifest ${subject}`;
      if (!builds.has(build)) builds.set(build, { build, complete: true, runs: [], incidents: [] });
      const found = builds.get(build);
      found.complete &&= !listed || listed.has(`subject:${subject}`);
      return found;
    };
    for (const subject of this.builds.keys()) buildOf(subject);
    for (const { subject, ...run } of this.runs()) buildOf(subject).runs.push(run);
    for (const { subject, ...report } of this.reports()) buildOf(subject).incidents.push(report);
    for (const { runs } of builds.values()) runs.sort((a, b) => (a.ranAt > b.ranAt) - (a.ranAt < b.ranAt));
    return [...builds.values()];
  }

  *runs() {
    const held = new Set(this.endings.filter(({ runs }) => runs === undefined).map(({ signer, record }) => signer + record));
    // An announcement that went well is no run of its own, if the runs that it names are listed.
    const isOnlyAnnounced = ({ status, runs, signer }) =>
      status === "completed" && listIn(runs).length > 0 && runs.every((name) => isDigest(name) && held.has(signer + name));
    for (const ending of this.endings.filter((each) => !isOnlyAnnounced(each))) {
      const names = listIn(listIn(ending.items).length ? ending.items : ending.receipts);
      const documents = this.documentsOfPlan.get(ending.campaign) ?? [];
      const status = wordIn(ending.status, "unknown");
      const parts = [...new Set(names)].map((name) => this.results.get(name));
      yield* this.byScorer(ending.subjectDigest, ending.signer, documents, ending.endedAt, status, parts);
    }
    const listed = new Set(this.endings.flatMap(({ signer, receipts }) => listIn(receipts).filter(isDigest).map((name) => signer + name)));
    const loose = new Map();
    for (const [name, receipt] of this.results) {
      if (!receipt.subject || listed.has(receipt.signer + name)) continue;
      const key = JSON.stringify([receipt.signer, receipt.subject, receipt.profileDigest, receipt.runId]);
      if (!loose.has(key)) loose.set(key, []);
      loose.get(key).push(receipt);
    }
    for (const parts of loose.values()) {
      const { subject, signer, profileDigest, observedAt } = parts.at(-1);
      yield* this.byScorer(subject, signer, [profileDigest], observedAt, "unplanned", parts);
    }
  }

  /** The counts are null unless all of the run's results are here, under its own signer's key. */
  *byScorer(subject, signer, documents, ranAt, status, parts) {
    const task = documents.map((digest) => this.taskOfDocument.get(digest)).find(Boolean) ?? null;
    const isWhole = parts.every((part) => part?.signer === signer);
    const start = isWhole ? 0 : null;
    const blank = (scorer) =>
      ({ subject, task, scorer, ranAt, status, passed: start, ungraded: start, results: start, ...this.who(signer) });
    if (!isWhole || !parts.length) return yield blank(null);
    const runs = new Map();
    for (const { scorer = null, passed, ungraded = 0, results } of parts) {
      const run = runs.get(scorer) ?? runs.set(scorer, blank(scorer)).get(scorer);
      run.passed += passed;
      run.ungraded += ungraded;
      run.results += results;
    }
    yield* runs.values();
  }

  /** Only a policy can say whether a resolution counts, so its signer is named instead. */
  *reports() {
    const reports = new Map();
    for (const { kind, id, refId, subjectDigest, severity, signer, seq, reportedAt } of this.incidents) {
      const key = JSON.stringify([subjectDigest, kind === "report" ? id : refId]);
      if (!reports.has(key)) reports.set(key, []);
      const same = reports.get(key);
      if (kind === "report") {
        same.push({
          subject: subjectDigest, id: wordIn(id, "?"), severity: wordIn(severity, "unknown"), seq, reportedAt,
          ...this.who(signer), resolvedBy: [],
        });
      } else if (kind === "resolution" && same.length === 1 && same[0].keyId !== signer && this.granted.has(signer)) {
        same[0].resolvedBy.push(this.granted.get(signer));
      }
    }
    for (const same of reports.values()) yield* same;
  }

  who(keyId) {
    return { keyId, grantedAs: this.granted.get(keyId) ?? null };
  }
}

function buildName({ id, version }) {
  return typeof version === "string" && version !== "unspecified" ? `${id}@${version}` : id;
}

function tallyOf(results) {
  return { passed: results.filter((result) => result?.outcome === "pass").length, results: results.length };
}

/** C and P are passes. S is a score, which only a policy's threshold can grade. */
function tallyOfTable({ scorer, outcomes }) {
  const letters = wordIn(outcomes, "");
  const number = (pattern) => letters.match(pattern)?.length ?? 0;
  return { scorer: wordIn(scorer, null), passed: number(/[CP]/g), ungraded: number(/S/g), results: letters.length };
}
