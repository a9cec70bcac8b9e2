// ---- Bundles: reading ----

/** Every JSON text here starts with ASCII, so its first four bytes give the encoding (RFC 4627). */
function decoderFor([a, b, c, d]) {
  if (a === 0 && b === 0) return utf32Decoder(false);
  if (c === 0 && d === 0) return utf32Decoder(true);
  const name = a === 0 || a === 0xfe ? "utf-16be" : b === 0 || a === 0xff ? "utf-16le" : "utf-8";
  return new TextDecoder(name, { fatal: true, ignoreBOM: true });
}

function utf32Decoder(isLittleEndian) {
  let held = new Uint8Array();
  const decode = (bytes, { stream }) => {
    const all = new DataView(concat([held, bytes]).buffer);
    held = new Uint8Array(all.buffer, all.byteLength - (all.byteLength % 4));
    if (held.length && !stream) throw new RangeError("a character is cut");
    const character = (_, at) => String.fromCodePoint(all.getUint32(4 * at, isLittleEndian));
    return Array.from({ length: all.byteLength >> 2 }, character).join("");
  };
  return { decode };
}

/** A file's text, piece by piece. `chunks` is any async iterable of bytes. */
async function* textOf(chunks) {
  let [decoder, start, begun] = [null, new Uint8Array(), false];
  const decode = (bytes, stream) => {
    try {
      const piece = decoder.decode(bytes, { stream });
      const unmarked = begun ? piece : piece.replace(/^\ufeff/, "");
      begun ||= piece !== "";
      return unmarked;
    } catch {
      throw new Refusal("the file is not Unicode text; get it again, or save it as UTF-8");
    }
  };
  for await (let chunk of chunks) {
    if (!decoder) {
      chunk = start = concat([start, chunk]);
      if (start.length < 4) continue;
      decoder = decoderFor(start);
    }
    yield decode(chunk, true);
  }
  if (decoder) yield decode(new Uint8Array(), false);
}

async function smallText(chunks, most) {
  let whole = "";
  for await (const piece of textOf(chunks)) need((whole += piece).length <= most, "it is too long");
  return whole;
}

/** Each line that is not blank, parsed. */
async function* linesOf(chunks) {
  let [number, line, afterCR] = [1, "", false];
  const parsed = () => {
    try {
      return conform(parse(line), isObject, "it");
    } catch (error) {
      throw error instanceof Damage ? new Damage(`line ${number} cannot be read, since ${error.message}`) : error;
    }
  };
  for await (const piece of textOf(chunks)) {
    const parts = (afterCR ? piece.replace(/^\n/, "") : piece).split(/\r\n?|\n/);
    afterCR = piece.endsWith("\r");
    for (const [at, part] of parts.entries()) {
      if (at > 0) {
        if (line.trim()) yield parsed();
        [number, line] = [number + 1, ""];
      }
      need((line += part).length <= LIMITS.line, `line ${number} is too long`);
    }
  }
  if (line.trim()) yield parsed();
}

/** Lines with one of look-ahead. A line that cannot be read fails only once it is asked for. */
class Reader {
  constructor(chunks) {
    this.lines = linesOf(chunks);
  }

  async takeIf(test) {
    const { done, value } = await (this.ahead ??= this.lines.next());
    if (done || !test(value)) return null;
    this.ahead = null;
    return value;
  }

  /** Check events many at a time, and give them in order, so that the first failure is the one named. */
  async *events(check) {
    const running = [];
    let unreadable = null;
    for (let position = 0, line; ; position++) {
      line = await this.takeIf(isEventLine).catch((error) => void (unreadable = error));
      if (!line) break;
      running.push(check(line, position));
      running.at(-1).catch(() => {});
      if (running.length === 64) yield running.shift();
    }
    yield* running;
    if (unreadable) throw unreadable;
  }
}

async function readContents(reader) {
  const contents = await reader.takeIf(isObject).catch((error) => {
    throw error instanceof Damage ? new Refusal(`this is not a bundle: ${error.message}`) : error;
  });
  refuseNewer(contents?.schema, "bundle");
  need(![isEventLine, isProofLine, isOriginalLine].some((test) => test(contents)), "its table of contents is missing");
  if (contents?.schema !== `${OWN}bundle/v1`) throw new Refusal("this is not a bundle; `kya export` writes one");
  conform(contents, isContents, "the table of contents");
  need(contents.streams?.includes("ledger") ?? contents.extends === null, "the table of contents is malformed");
  return contents;
}

async function checkOriginals(reader, digests) {
  for (const digest of digests) {
    const pieces = [];
    const isNext = (line) => line.original === digest && isOriginalLine(line);
    for (let line; (line = await reader.takeIf(isNext)); ) pieces.push(fromBase64(line.data));
    need(pieces.length, `the original ${digest} is listed, but missing or malformed`);
    need((await hash(concat(pieces))) === digest, `the original ${digest} does not match its digest`);
  }
}
