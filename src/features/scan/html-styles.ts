export const SCAN_STYLES = `
.top { display: flex; flex-wrap: wrap; gap: 1rem; }
.top > :first-child { flex: 1 1 auto; max-width: 100%; }
.top > :last-child { flex: 1 1 22rem; }
.findings { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr)); gap: 1rem; }
.findings > #conflict { grid-column: 1 / -1; }
.findings .shared { display: none; }
section > h2::before {
  content: ""; display: inline-block; width: .55rem; height: .55rem; margin: 0 .5rem .08rem 0; border-radius: 50%;
  background: var(--tone, var(--accent));
}
.change { font: 600 .85rem/1.6 var(--mono); }
.change:hover { color: var(--accent); text-decoration: underline; }
.change:disabled { color: inherit; text-decoration: none; cursor: text; }
ol.rows > li { position: relative; padding-left: 2.25rem; }
ol.rows > li::before {
  content: attr(value); position: absolute; left: 0; min-width: 1.6rem; border-radius: 1rem; background: var(--good-wash);
  color: var(--good); font-size: .75rem; font-weight: 700; line-height: 1.6rem; text-align: center;
}

#changes li { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 .5rem; }
#changes .muted { flex: 1 1 10rem; }
.rows > li:has(> .lines[open]) > :is(.paths, details:not(.lines)) { display: none; }
.findings .paged:has(.lines[open]) { max-height: none; }
.file { margin-top: .5rem; }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(19rem, 100%), 1fr)); gap: .5rem; margin-top: .25rem; }
.sides figure { margin: 0; overflow: hidden; border: 1px solid var(--line); border-radius: .5rem; background: var(--page); }
.sides figcaption { padding: .25rem .6rem; background: var(--wash); color: var(--tone); font-size: .8rem; font-weight: 600; }
.sides pre { margin: 0; padding: .4rem .6rem .4rem 0; font: .8rem/1.5 var(--mono); white-space: pre-wrap; }
.sides pre span { position: relative; display: block; min-height: 1lh; padding-left: 7ch; }
.sides pre span::before { content: attr(data-line); position: absolute; left: 0; width: 5.5ch; color: var(--muted); text-align: right; }
.sides [data-line=""] { color: var(--muted); }

.scroll { max-height: 80vh; margin: .75rem 0; overflow: auto; scroll-padding: 11rem 0 0 min(19rem, 45vw); }
.matrix {
  --cell: 28px; --band: 24px; --names: min(var(--letters) * .48rem + 1.5rem, 17rem, 36vw);
  width: calc(var(--band) + var(--names) + var(--size) * var(--cell)); border-spacing: 0; table-layout: fixed;
}
.matrix.roomy { --cell: 44px; }
.matrix .teams { width: var(--band); }
.matrix .names { width: var(--names); }
.matrix th, .matrix td { padding: 0; white-space: nowrap; }
.matrix th { background: var(--card); font: .78rem var(--mono); }
.matrix thead { position: sticky; top: 0; z-index: 2; }
.matrix thead td { position: sticky; left: 0; z-index: 1; background: var(--card); }
.matrix [scope=col] { padding: .35rem 0; vertical-align: bottom; }
.matrix [scope=col] span, .matrix [scope=rowgroup] span {
  display: inline-block; max-height: 9rem; overflow: hidden; text-overflow: ellipsis; writing-mode: vertical-rl; rotate: 180deg;
}
.matrix.upright [scope=col] span { writing-mode: horizontal-tb; rotate: none; }
.matrix [scope=row] {
  position: sticky; left: var(--band); z-index: 1; padding: 0 .6rem; overflow: hidden; text-align: left; text-overflow: ellipsis;
}
.matrix tr:is(:hover, :focus-within) [scope=row] { color: var(--accent); }
.matrix .team { background: var(--wash); color: var(--tone); font: 600 .75rem/var(--band) system-ui, sans-serif; }
.matrix [scope=colgroup] { overflow: clip; border-left: 1px solid var(--card); border-radius: 6px 6px 0 0; }
.dense [scope=colgroup] { text-align: left; }
.dense [scope=colgroup] span { position: sticky; left: calc(var(--band) + var(--names)); padding: 0 .4rem; }
.matrix [scope=rowgroup] { position: sticky; left: 0; z-index: 1; border-top: 1px solid var(--card); border-radius: 6px 0 0 6px; }
.matrix [scope=rowgroup] span { display: block; max-height: calc(var(--rows) * var(--cell) - 2px); }
.dense [scope=rowgroup] { vertical-align: top; }
.dense [scope=rowgroup] span { position: sticky; top: 11.5rem; padding: .2rem 0; }
.matrix tbody td {
  height: var(--cell); box-shadow: inset 0 var(--top, 0) var(--rule), inset var(--left, 0) 0 var(--rule);
  background: linear-gradient(to left, var(--faint) 1px, transparent 0) 0 0 / var(--cell),
    linear-gradient(to top, var(--faint) 1px, transparent 0);
  --rule: color-mix(in srgb, var(--muted) 45%, transparent);
}
.matrix tbody tr:first-child td { --top: 1px; }
.matrix td.edge { --left: 1px; }
.mark {
  display: grid; place-items: center; width: calc(var(--cell, 26px) - 6px); height: calc(var(--cell, 26px) - 6px); margin: auto;
  border-radius: 5px; background: var(--wash); color: var(--tone); font-size: .8rem; font-weight: 700; line-height: 1;
}
.roomy .mark { font-size: 1rem; }
.mark.solid { background: var(--tone); color: var(--card); }
.mark.itself { background: var(--page); }
button.mark:hover { outline: 2px solid var(--accent); }
.legend { display: flex; flex-wrap: wrap; gap: .3rem 1rem; width: 0; min-width: 100%; color: var(--muted); font-size: .8rem; }
.legend li { display: flex; align-items: center; gap: .4rem; }

.panel {
  inset: auto 1rem 1rem auto; width: min(46rem, 100vw - 2rem); max-height: min(44rem, 100vh - 2rem); color: inherit;
  box-shadow: 0 1rem 3rem #0005;
}
.panel:focus-visible { outline: none; }
.panel .about p { margin-top: 0; }
.panel h2 { color: var(--tone, inherit); }
.panel p { margin-top: .5rem; }
.panel h3 { margin-top: .75rem; padding-top: .5rem; border-top: 1px solid var(--faint); }
.panel ul { list-style: none; }
.close { float: right; margin-left: 1rem; color: var(--accent); font-size: .875rem; }
@media (max-width: 40rem) {
  .matrix.roomy { --cell: 28px; --names: min(var(--letters) * .48rem + 1.5rem, 26vw); }
}
@media print { .scroll { max-height: none; } }
`;
