/** The hue of each `hue-N` class, to tell teams apart. A name always goes with the colour. */
export const HUES = [255, 165, 315, 205, 115, 350, 285, 60];

/** What every page shares: colours, type, cards, tiles, tags and lists. A `tone` class sets `--tone` and `--wash`. */
export const PAGE_STYLES = `
:root {
  color-scheme: light dark;
  --page: #f4f6f9; --card: #fff; --line: #dde2ea; --faint: #eceff4; --text: #18202e; --muted: #566175; --accent: #1f56c9;
  --bad: #b81f30; --bad-wash: #fde8ea; --warn: #835200; --warn-wash: #fdefcb; --good: #146c3c; --good-wash: #e0f5e8;
  --ink: 44%; --tint: 95%;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1118; --card: #161c27; --line: #2c3546; --faint: #212938; --text: #e5eaf2; --muted: #9ba7bb; --accent: #88b1ff;
    --bad: #ff8c96; --bad-wash: #431d26; --warn: #f2c261; --warn-wash: #3d3115; --good: #6fd79b; --good-wash: #14342a;
    --ink: 82%; --tint: 29%;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
html { scroll-padding-top: 4rem; }
body {
  max-width: 84rem; margin: 0 auto; padding: 2rem clamp(.75rem, 3vw, 2rem); background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; overflow-wrap: anywhere;
}
h1, h2, h3, p, ul, ol { margin: 0; padding: 0; }
h1 { font-size: 1.75rem; line-height: 1.25; letter-spacing: -.02em; }
h2 { font-size: 1.05rem; }
h3 { font-size: .9rem; }
a { color: var(--accent); }
code { font: .85em var(--mono); }
button { padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: inherit; cursor: pointer; }
summary { color: var(--accent); cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; margin: 1.25rem 0; }
.muted, footer { color: var(--muted); font-size: .875rem; }
.brand { color: var(--accent); font-size: .75rem; font-weight: 700; letter-spacing: .1em; text-transform: uppercase; }
.card { min-width: 0; padding: 1rem 1.25rem; border: 1px solid var(--line); border-radius: .75rem; background: var(--card); }
.bad { --tone: var(--bad); --wash: var(--bad-wash); }
.warn { --tone: var(--warn); --wash: var(--warn-wash); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.quiet { --tone: var(--muted); --wash: var(--faint); }
${HUES.map((hue, index) => `.hue-${index} { --tone: oklch(var(--ink) .12 ${hue}); --wash: oklch(var(--tint) .035 ${hue}); }`).join('\n')}
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: 1rem; }
.tile { padding-block: .7rem; color: var(--muted); font-size: .875rem; text-decoration: none; }
.tile[href]:hover { border-color: var(--tone); }
.tile b { display: block; color: var(--tone); font-size: 1.75rem; line-height: 1.2; }
.tag {
  display: inline-block; padding: 0 .5rem; border-radius: 1rem; background: var(--wash); color: var(--tone);
  font-size: .75rem; font-weight: 600;
}
.more { color: var(--accent); font-size: .875rem; }
.paths, .blockers { list-style: none; }
.blockers { margin: .25rem 0; padding-left: .6rem; border-left: 2px solid var(--warn); font-size: .875rem; }
.rows { margin-top: .5rem; list-style: none; }
.rows > li { padding: .5rem 0; border-top: 1px solid var(--faint); }
@media (max-width: 40rem) {
  body { padding-top: 1rem; }
  .card { padding: .75rem; }
  .tiles { grid-template-columns: repeat(auto-fit, minmax(6rem, 1fr)); gap: .5rem; }
  .tile { padding: .5rem .6rem; font-size: .75rem; line-height: 1.3; }
}
`;
