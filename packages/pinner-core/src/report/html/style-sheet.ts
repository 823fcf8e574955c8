export const STYLE_SHEET = `
:root { color-scheme: light dark; --line: #8884; --dim: color-mix(in srgb, CanvasText 62%, Canvas); }
body { font: 14px/1.45 system-ui, sans-serif; margin: 1.5rem 2rem; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1.1rem; margin: 1.5rem 0 0.5rem; }
[hidden] { display: none !important; }
#filters { display: flex; flex-wrap: wrap; gap: 0.5rem; align-items: center; }
input, select { font: inherit; padding: 0.3rem 0.5rem; max-width: 20rem; }
input { flex: 1; }
output, small, #cut { color: var(--dim); }
table { border-collapse: separate; border-spacing: 0; }
th, td { padding: 0.3rem 0.6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
#references td:nth-child(n + 3), #findings td, #warnings td { overflow-wrap: anywhere; }
#references, #findings, #warnings { width: 100%; }
#references [data-status='floating'] td:first-child { color: #d1242f; font-weight: 600; }
.scroll { overflow: auto; max-height: 75vh; width: fit-content; max-width: 100%; border: 1px solid var(--line); }
#matrix th { position: sticky; background: Canvas; }
#matrix thead th { top: 0; z-index: 1; vertical-align: bottom; }
#matrix th:first-child { left: 0; border-right: 1px solid var(--line); white-space: nowrap; }
#matrix thead th:first-child { z-index: 2; }
#matrix small { display: block; font-weight: normal; }
#matrix td { vertical-align: middle; }
#matrix span { display: block; margin: 2px 0; max-width: 14rem; overflow: hidden; text-overflow: ellipsis; }
.newest, .older, .floating, .other { padding: 0.1rem 0.45rem; border-radius: 4px; white-space: nowrap; color: #1f2328; }
.newest { background: #b7ebc6; }
.older { background: #ffe3a0; font-style: italic; }
.floating { background: #ffc9c7; font-weight: 600; }
.other { background: #e3e6ea; }
`;
