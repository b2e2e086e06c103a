//! Ratios as a bar chart in SVG, on a logarithmic scale that starts at 1.

const LEFT: f64 = 470.0;
const DECADE: f64 = 130.0;
const ROW: usize = 24;

pub fn bars(title: &str, rows: &[(String, f64)]) -> String {
    let (at, bottom) = (|ratio: f64| LEFT + ratio.log10() * DECADE, 44 + rows.len() * ROW);
    let text = |x: f64, y: usize, anchor: &str, text: &str| {
        let text = text.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<text x="{x:.0}" y="{y}" text-anchor="{anchor}">{text}</text>"#)
    };
    let mut parts = vec![text(LEFT, 24, "middle", title)];
    for tick in [1.0, 10.0, 100.0] {
        parts.push(format!(r##"<path d="M{} 38V{bottom}" stroke="#ccc"/>"##, at(tick)));
        parts.push(text(at(tick), bottom + 16, "middle", &format!("{tick}×")));
    }
    for ((label, ratio), y) in rows.iter().zip((44..).step_by(ROW)) {
        let (start, end) = (at(*ratio).min(LEFT), at(*ratio).max(LEFT));
        let width = end - start;
        parts.push(format!(
            r##"<rect x="{start:.0}" y="{y}" width="{width:.0}" height="16" fill="#2b6cb0"/>"##
        ));
        parts.push(text(LEFT - 8.0, y + 13, "end", label));
        parts.push(text(end + 6.0, y + 13, "start", &format!("{ratio:.1}")));
    }
    let height = bottom + 28;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='840' height='{height}' \
         font-family='sans-serif' font-size='12'>\n\
         <rect width='840' height='{height}' fill='white'/>\n{}\n</svg>\n",
        parts.join("\n")
    )
}
