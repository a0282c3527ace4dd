use proptest::{prelude::*, test_runner::RngSeed};
use rand::{SeedableRng, rngs::ChaCha8Rng};

use super::*;

const SCREEN: Size = Size {
    width: 1080,
    height: 2400,
};

fn humanizer(settings: Humanize, seed: u64) -> Humanizer<ChaCha8Rng> {
    Humanizer::new(settings, ChaCha8Rng::seed_from_u64(seed))
}

fn points() -> impl Strategy<Value = Point> {
    let edgy = |size: i32| prop_oneof![0..size, Just(0), Just(size - 1)];
    (edgy(1080), edgy(2400)).prop_map(|(x, y)| Point { x, y })
}

fn settings() -> impl Strategy<Value = Humanize> {
    (0.0..100.0, 0.0..=1.0, 0..40u32, 0.0..=1.0).prop_map(
        |(radius, curvature, waypoints, spread)| Humanize {
            tap_radius_px: Some(radius),
            swipe_curvature: Some(curvature),
            swipe_waypoints: Some(waypoints),
            duration_spread: Some(spread),
            ..Humanize::default()
        },
    )
}

/// The signed distance of `point` from the line through `from` and `to`.
fn deviation(from: Point, to: Point, point: Point) -> f64 {
    f64::from((to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x))
        / from.distance_to(to)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_tap_stays_within_its_radius_its_target_and_the_screen(
        settings in settings(), seed: u64, point in points(), reach in 0..30i32,
    ) {
        let side = reach.unsigned_abs() * 2 + 1;
        let bounds = Rect { x: point.x - reach, y: point.y - reach, width: side, height: side };
        let landed = humanizer(settings, seed).tap(Aim { point, bounds }, SCREEN, Button::Left).strokes[0].points[0].point();
        prop_assert!(landed.distance_to(point) <= settings.tap_radius_px.unwrap());
        prop_assert!(bounds.contains(landed) && Rect::from(SCREEN).contains(landed));
    }

    #[test]
    fn a_swipe_is_one_arc_on_the_screen_with_exact_ends(
        settings in settings(), seed: u64, from in points(), to in points(),
    ) {
        prop_assume!(from != to);
        let path = humanizer(settings, seed).swipe(from, to, SCREEN, 500).strokes.remove(0).points;
        prop_assert_eq!(path.len() as u32, settings.swipe_waypoints.unwrap() + 2);
        prop_assert_eq!((path[0].point(), path[path.len() - 1].point()), (from, to));
        prop_assert!(path.is_sorted_by_key(|point| point.at_ms));
        prop_assert!(path.iter().all(|point| Rect::from(SCREEN).contains(point.point())));
        let deviations: Vec<f64> = path.iter().map(|point| deviation(from, to, point.point())).collect();
        let most = settings.swipe_curvature.unwrap() * from.distance_to(to) + 1.0;
        prop_assert!(deviations.iter().all(|off| off.abs() <= most));
        prop_assert!(deviations.iter().all(|off| *off > -1.0) || deviations.iter().all(|off| *off < 1.0));
    }

    #[test]
    fn spread_never_turns_one_gesture_into_another(settings in settings(), seed: u64, point in points()) {
        let (mut humanizer, aim) = (humanizer(settings, seed), Aim { point, bounds: SCREEN.into() });
        prop_assert!((1..300).contains(&humanizer.tap(aim, SCREEN, Button::Left).duration_ms()));
        prop_assert!(humanizer.long_press(aim, SCREEN, Button::Left, 520).duration_ms() >= 500);
        let taps = humanizer.taps(aim, SCREEN, Button::Left, 280, 2).strokes;
        prop_assert!((40..300).contains(&(taps[1].points[0].at_ms - taps[0].points[1].at_ms)));
        prop_assert_eq!(taps[0].points[0].point(), taps[1].points[0].point());
    }

    #[test]
    fn a_duration_stays_within_its_spread(settings in settings(), seed: u64, nominal in 1..5_000u32) {
        let aim = Aim::center_of(SCREEN.into());
        let held = humanizer(settings, seed).long_press(aim, SCREEN, Button::Left, nominal).duration_ms();
        prop_assert!(held >= 1);
        prop_assert!(f64::from(held.abs_diff(nominal)) <= f64::from(nominal) * settings.duration_spread.unwrap());
    }

    #[test]
    fn switched_off_everything_is_exact(settings in settings(), seed: u64, from in points(), to in points()) {
        let mut humanizer = humanizer(Humanize { enabled: Some(false), ..settings }, seed);
        let pressed = humanizer.long_press(Aim { point: from, bounds: SCREEN.into() }, SCREEN, Button::Left, 700);
        prop_assert_eq!(&pressed.strokes[0].points, &[Waypoint::new(from, 0), Waypoint::new(from, 700)]);
        let swiped = humanizer.swipe(from, to, SCREEN, 300);
        prop_assert_eq!(&swiped.strokes[0].points, &[Waypoint::new(from, 0), Waypoint::new(to, 300)]);
    }
}

#[test]
fn taps_scatter_around_the_point_and_a_seed_repeats_them() {
    let aim = Aim::center_of(SCREEN.into());
    let taps = |seed: u64| {
        let mut humanizer = humanizer(Humanize::default(), seed);
        (0..2_000)
            .map(|_| humanizer.tap(aim, SCREEN, Button::Left).strokes[0].points[0].point())
            .collect::<Vec<_>>()
    };
    let landed = taps(7);
    let within = |radius: f64| {
        landed
            .iter()
            .filter(|point| point.distance_to(aim.point) <= radius)
            .count()
    };
    // A uniform scatter would put a quarter within half the radius; this Gaussian puts nearly half there.
    assert!((800..1_200).contains(&within(2.5)), "{}", within(2.5));
    assert_eq!(within(5.0), 2_000);
    assert_eq!(landed, taps(7));
    assert_ne!(landed, taps(8));
}

#[test]
fn a_swipe_bows_and_is_slowest_at_its_ends() {
    let (from, to) = (Point { x: 540, y: 2000 }, Point { x: 540, y: 1000 });
    let path = humanizer(Humanize::default(), 1)
        .swipe(from, to, SCREEN, 500)
        .strokes
        .remove(0)
        .points;
    assert!((70.0..=150.0).contains(&deviation(from, to, path[4].point()).abs()));
    let leg = |index: usize| path[index].point().distance_to(path[index + 1].point());
    assert!(leg(4) > 2.0 * leg(0) && leg(4) > 2.0 * leg(8));
}

#[test]
fn a_path_of_no_length_has_no_waypoints() {
    let point = Point { x: 5, y: 5 };
    assert_eq!(
        humanizer(Humanize::default(), 1)
            .swipe(point, point, SCREEN, 500)
            .strokes[0]
            .points
            .len(),
        2
    );
}

#[test]
fn a_drag_rests_at_both_ends() {
    let (from, to) = (Point { x: 10, y: 10 }, Point { x: 90, y: 10 });
    let exact = Humanize {
        enabled: Some(false),
        ..Humanize::default()
    };
    let expected = [(from, 0), (from, 600), (to, 1_000), (to, 1_100)]
        .map(|(point, at)| Waypoint::new(point, at));
    assert_eq!(
        humanizer(exact, 1).drag(from, to, SCREEN, 600, 400).strokes[0].points,
        expected
    );
}

#[test]
fn a_scroll_covers_30_to_50_percent_of_its_area_against_its_direction() {
    let area = Rect {
        x: 100,
        y: 1_000,
        width: 500,
        height: 1_000,
    };
    for (reveal, (across, along)) in [
        (Direction::Down, (0, -1)),
        (Direction::Up, (0, 1)),
        (Direction::Right, (-1, 0)),
        (Direction::Left, (1, 0)),
    ] {
        for seed in 0..50 {
            let points = humanizer(Humanize::default(), seed)
                .scroll(area, reveal, SCREEN)
                .strokes
                .remove(0)
                .points;
            let (from, to) = (points[0].point(), points[points.len() - 1].point());
            assert_eq!(
                ((to.x - from.x).signum(), (to.y - from.y).signum()),
                (across, along)
            );
            let share = from.distance_to(to)
                / f64::from(if across == 0 { area.height } else { area.width });
            assert!(
                (0.3..=0.5).contains(&share) && area.contains(from) && area.contains(to),
                "{share}"
            );
        }
    }
}
