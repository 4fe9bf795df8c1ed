//! SVG pictures. A picture cannot inherit the page's theme, so every colour suits both light and
//! dark.

mod chart;
mod diagram;
mod graph;
mod lineage;
mod raster;

pub(crate) use chart::{AxisScale, PointFigure, draw as chart, shade};
pub(crate) use graph::draw as graph;
pub(crate) use lineage::draw as lineage;
pub use raster::{Png, rasterize};

type Rgb = (u8, u8, u8);

const GREY: Rgb = (128, 134, 143);
const PALETTE: [Rgb; 12] = [
    (66, 133, 214),
    (240, 140, 40),
    (60, 170, 120),
    (214, 96, 160),
    (145, 110, 210),
    (205, 175, 40),
    (60, 180, 200),
    (165, 115, 85),
    (220, 70, 65),
    (140, 145, 155),
    (135, 190, 50),
    (20, 120, 125),
];

pub(crate) fn colour(index: usize) -> Rgb {
    PALETTE[index % PALETTE.len()]
}

fn document(width: f64, height: f64, content: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}">{content}</svg>"#
    )
}

fn hex((red, green, blue): Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
