//! Coordinate spaces, on seeded random rectangles and on what real toolkits report.

use computer_use_model::{ImageSpace, Monitors, Output, Point, Rect, ToolkitRect, ToolkitSpace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn rect() -> impl Strategy<Value = Rect> {
    (-500..500, -500..500, 1..900, 1..900).prop_map(|(x, y, width, height)| Rect::new(x, y, width, height))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_hole_and_what_it_leaves_make_up_the_whole(whole in rect(), hole in rect()) {
        let parts = whole.minus(hole);
        let covered = whole.intersection(hole).map_or(0, Rect::area);
        prop_assert_eq!(parts.iter().map(|part| part.area()).sum::<i64>() + covered, whole.area());
        prop_assert!(parts.iter().all(|part| part.intersection(hole).is_none()));
    }

    #[test]
    fn pointing_at_a_thing_in_an_image_hits_the_thing(area in rect(), thing in rect(), scale in 0.5..3.0) {
        let space = ImageSpace::scaled(area, scale);
        if let Some(shown) = thing.intersection(area).filter(|shown| shown.width > 4 && shown.height > 4) {
            let pixels = space.to_pixels(thing).unwrap();
            let middle = Point::new(pixels.x + pixels.width / 2, pixels.y + pixels.height / 2);
            prop_assert!(shown.contains(space.to_desktop(middle).unwrap()));
        }
    }

    #[test]
    fn the_desktop_starts_at_zero_wherever_the_monitors_are(first in rect(), second in rect()) {
        let outputs = [first, second].map(|bounds| Output { name: String::new(), bounds, scale: 1.0 });
        let monitors = Monitors::new(outputs.into()).unwrap();
        prop_assert_eq!(monitors.desktop().corner(), Point::default());
        prop_assert_eq!(monitors.to_compositor(monitors.to_desktop(first).corner()), first.corner());
        prop_assert!(monitors.require_on_screen(monitors.to_desktop(second).center()).is_ok());
        prop_assert!(monitors.require_on_screen(Point::new(monitors.desktop().width, 0)).is_err());
    }
}

#[test]
fn each_toolkits_picture_of_a_window_is_laid_on_its_content() {
    let content = Rect::new(100, 50, 400, 300);
    let place = |frame, children: &[Rect], scale, widget| {
        let children: Vec<_> = children.iter().copied().map(ToolkitRect).collect();
        ToolkitSpace::fit(content, ToolkitRect(frame), &children, scale).to_desktop(ToolkitRect(widget))
    };
    let wanted = Rect::new(110, 70, 16, 16);
    let with_shadow = [Rect::new(26, 23, 400, 40), Rect::new(26, 63, 400, 260)];
    assert_eq!(place(Rect::new(0, 0, 452, 352), &with_shadow, 1.0, Rect::new(36, 43, 16, 16)), wanted);
    assert_eq!(place(Rect::new(98, 30, 404, 322), &[content], 1.0, wanted), wanted, "inside an X11 frame");
    assert_eq!(
        place(Rect::new(0, 0, 800, 600), &[], 2.0, Rect::new(20, 40, 32, 32)),
        wanted,
        "in real pixels"
    );
    assert_eq!(
        place(Rect::new(0, 0, 394, 267), &[], 1.0, Rect::new(7, -10, 16, 16)),
        wanted,
        "under its own title"
    );
}
