//! The convergence chart. It holds no text from users; the page's tables are its legend.

use anyhow::Result;
use plotters::prelude::*;

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GREY: RGBColor = RGBColor(128, 128, 128);

pub fn css_colour(index: usize) -> String {
    let RGBColor(red, green, blue) = COLOURS[index % COLOURS.len()];
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// An SVG element with one line for each list of percentages.
pub fn convergence(curves: &[Vec<f64>]) -> Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (760, 280)).into_drawing_area();
        let longest = curves.iter().map(Vec::len).max().unwrap_or(0).max(2);
        let mut chart = ChartBuilder::on(&area)
            .margin(16)
            .x_label_area_size(40)
            .y_label_area_size(56)
            .build_cartesian_2d(1..longest, 0.0..101.0)?;
        chart
            .configure_mesh()
            .max_light_lines(1)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GREY.mix(0.2))
            .axis_style(GREY)
            .label_style(("sans-serif", 15, &GREY))
            .y_labels(6)
            .y_label_formatter(&|percent| format!("{percent:.0}%"))
            .x_desc("variants tried")
            .y_desc("best speed so far")
            .draw()?;
        for (curve, colour) in curves.iter().zip(COLOURS.iter().cycle()) {
            chart.draw_series(LineSeries::new(corners(curve), colour.stroke_width(2)))?;
        }
        area.present()?;
    }
    Ok(svg)
}

/// The corners of a staircase, so that a long search makes a short line.
fn corners(curve: &[f64]) -> Vec<(usize, f64)> {
    let rises = (2..).zip(curve.windows(2)).filter(|(_, pair)| pair[0] != pair[1]);
    let first = curve.first().map(|&percent| (1, percent));
    let last = curve.last().map(|&percent| (curve.len(), percent));
    first.into_iter().chain(rises.flat_map(|(x, pair)| [(x, pair[0]), (x, pair[1])])).chain(last).collect()
}
