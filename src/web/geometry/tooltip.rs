//! Where the tooltip goes, so that it stays inside the viewer.

/// The width of the box that the tooltip's text is aligned in.
const WIDTH_PX: f64 = 300.0;
const MARGIN_PX: f64 = 8.0;
const GAP_PX: f64 = 6.0;
const ROOM_BELOW_PX: f64 = 160.0;
const NEAR_EDGE_PX: f64 = 90.0;

/// The element that a tooltip is about, measured from the viewer's top left corner.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Anchor {
    pub centre_px: f64,
    pub top_px: f64,
    pub bottom_px: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Placement {
    pub left_px: f64,
    /// Of the edge that faces the anchor.
    pub top_px: f64,
    pub is_above: bool,
    pub justify_content: &'static str,
}

impl Placement {
    pub fn new(anchor: Anchor, viewer_width_px: f64, viewer_height_px: f64) -> Self {
        let is_above = anchor.bottom_px > viewer_height_px - ROOM_BELOW_PX;
        let justify_content = if anchor.centre_px > viewer_width_px - NEAR_EDGE_PX {
            "flex-end"
        } else if anchor.centre_px < NEAR_EDGE_PX {
            "flex-start"
        } else {
            "center"
        };
        Self {
            // Not `clamp`, which panics when the viewer is narrower than the box.
            left_px: (anchor.centre_px - WIDTH_PX / 2.0).min(viewer_width_px - WIDTH_PX - MARGIN_PX).max(MARGIN_PX),
            top_px: if is_above { anchor.top_px - GAP_PX } else { anchor.bottom_px + GAP_PX },
            is_above,
            justify_content,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn anchor(centre_px: f64, top_px: f64) -> Anchor {
        Anchor { centre_px, top_px, bottom_px: top_px + 20.0 }
    }

    #[test]
    fn it_is_centred_below_its_anchor() {
        let expected = Placement { left_px: 350.0, top_px: 126.0, is_above: false, justify_content: "center" };
        assert_eq!(Placement::new(anchor(500.0, 100.0), 1000.0, 800.0), expected);
    }

    #[test]
    fn it_stays_inside_at_the_edges() {
        let expected = Placement { left_px: 692.0, top_px: 694.0, is_above: true, justify_content: "flex-end" };
        assert_eq!(Placement::new(anchor(980.0, 700.0), 1000.0, 800.0), expected);
        assert_eq!(Placement::new(anchor(20.0, 100.0), 1000.0, 800.0).justify_content, "flex-start");
        assert_eq!(Placement::new(anchor(0.0, 0.0), 0.0, 0.0).left_px, 8.0);
    }
}
