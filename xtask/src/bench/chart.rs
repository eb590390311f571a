//! The ratios as an SVG bar chart.

use std::fmt::Write;

pub struct Bar {
    /// With its unit after the last comma.
    pub name: &'static str,
    pub ratio: f64,
    pub target: f64,
}

const LEFT: f64 = 310.0;
const ROW: usize = 24;
const PIXELS_A_DECADE: f64 = 160.0;

pub fn draw(bars: &[Bar]) -> String {
    let x = |ratio: f64| LEFT + ratio.max(1.0).log10() * PIXELS_A_DECADE;
    let height = (bars.len() + 2) * ROW;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 840 {height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='840' height='{height}' fill='white'/>\n\
         <text x='10' y='20' font-weight='bold'>Times lower than kube-apiserver with etcd \
         (logarithmic; the black mark is the target)</text>\n"
    );
    for (row, Bar { name, ratio, target }) in bars.iter().enumerate() {
        let (top, colour) = ((row + 1) * ROW + 12, if ratio < target { "#e69f00" } else { "#56b4e9" });
        let label = name.trim_end_matches(" µs").trim_end_matches(", ms").trim_end_matches(", MiB");
        let (baseline, width, mark, figure) = (top + 13, x(*ratio) - LEFT, x(*target), x(ratio.max(*target)) + 8.0);
        let _ = writeln!(
            svg,
            "<text x='{}' y='{baseline}' text-anchor='end'>{label}</text>\
             <rect x='{LEFT}' y='{top}' width='{width:.0}' height='17' fill='{colour}'/>\
             <rect x='{mark:.0}' y='{top}' width='2' height='17'/>\
             <text x='{figure:.0}' y='{baseline}'>{ratio:.0}×</text>",
            LEFT - 8.0
        );
    }
    svg + "</svg>\n"
}
