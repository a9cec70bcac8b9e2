// ---- Canonical JSON ----

const BANNED_NAMES = new Set(["__proto__", "prototype", "constructor"]);
const LONE_SURROGATE = /\p{Surrogate}/u;

/** Parse strictly. JSON.parse settles the grammar; one pass over the tokens finds what it would hide. */
function parse(source) {
  need(!LONE_SURROGATE.test(source), "it holds a lone surrogate");
  const tokens = /["{}[\]]|-?\d[\d.eE+-]*/g;
  const quotes = /"|\\./g;
  const colon = /[ \t\r\n]*:/y;
  const open = [];
  try {
    for (let token; (token = tokens.exec(source)); ) {
      if (token[0] === '"') {
        quotes.lastIndex = tokens.lastIndex;
        for (let mark; (mark = quotes.exec(source)?.[0]) !== '"'; ) need(mark, "it is cut short inside a string");
        tokens.lastIndex = colon.lastIndex = quotes.lastIndex;
        if (!colon.test(source) || !open.at(-1)) continue;
        const name = JSON.parse(source.slice(token.index, tokens.lastIndex));
        need(!BANNED_NAMES.has(name), `it has a member named ${name}`);
        need(!open.at(-1).has(name), "it repeats a member name");
        open.at(-1).add(name);
      } else if (token[0] === "{" || token[0] === "[") {
        // A line may wrap an envelope in two levels; canon applies the exact limit.
        need(open.push(token[0] === "{" && new Set()) <= LIMITS.depth + 3, "it is nested too deeply");
      } else if (token[0] === "}" || token[0] === "]") open.pop();
      else need(!(Math.abs(Number(token[0])) > Number.MAX_SAFE_INTEGER), "it holds too large a number");
    }
    return JSON.parse(source);
  } catch (error) {
    throw error instanceof SyntaxError ? new Damage("it is cut short or is not JSON") : error;
  }
}

const utf8 = (string) => new TextEncoder().encode(string);

function canon(root) {
  let values = 0;
  const write = (value, depth) => {
    need(++values <= LIMITS.values && depth <= LIMITS.depth, "it has too many values or levels");
    if (Array.isArray(value)) return `[${value.map((item) => write(item, depth + 1))}]`;
    if (!isObject(value)) return JSON.stringify(value);
    const names = Object.keys(value).sort();
    return `{${names.map((name) => `${JSON.stringify(name)}:${write(value[name], depth + 1)}`)}}`;
  };
  const bytes = utf8(write(root, 0));
  need(bytes.length <= LIMITS.bytes, "it is too large");
  return bytes;
}
