use super::*;

fn layout(scalar: Scalar) -> Layout {
    Layout::vector(scalar, 1, 1, 1)
}

fn bytes(scalar: Scalar, values: impl IntoIterator<Item = Number>) -> Vec<u8> {
    let encoded = values.into_iter().flat_map(|value| {
        let mut bytes = vec![0; scalar.bytes()];
        scalar.write(value, &mut bytes);
        bytes
    });
    encoded.collect()
}

fn passes(scalar: Scalar, expected: &[f64], actual: &[f64]) -> bool {
    let encode = |values: &[f64]| bytes(scalar, values.iter().map(|&value| Number::Real(value)));
    Expected::new(encode(expected), &layout(scalar), Tolerance::default())
        .difference("y", &encode(actual))
        .is_none()
}

#[test]
fn tolerances_suit_the_type() {
    assert!(passes(Scalar::Float, &[1.0], &[1.00001]));
    assert!(!passes(Scalar::Float, &[1.0], &[1.001]));
    assert!(!passes(Scalar::Double, &[1.0], &[1.00000001]));
    assert!(passes(Scalar::Half, &[1.0], &[1.002]));
    assert!(!passes(Scalar::Signed(4), &[1e9], &[1e9 + 1.0]));
}

#[test]
fn tolerances_follow_the_data_s_scale_and_not_its_outliers() {
    assert!(!passes(Scalar::Float, &[1e-12, 2e-12], &[0.0, 0.0]));
    assert!(passes(Scalar::Float, &[100.0, 200.0, 0.0], &[100.0, 200.0, 1e-5]));
    assert!(!passes(Scalar::Float, &[1e30, 1.0, 2.0], &[1e30, 1.0, 3.0]));
}

#[test]
fn a_marker_that_most_values_share_loosens_nothing() {
    for (count, hits) in [(10, 4), (100_000, 1)] {
        let mut expected = vec![1e30; count];
        (1..=hits).for_each(|hit| expected[hit] = hit as f64);
        let mut actual = expected.clone();
        actual[1] = 1.00001;
        assert!(passes(Scalar::Float, &expected, &actual));
        actual[1] = 900.0;
        assert!(!passes(Scalar::Float, &expected, &actual), "{hits} of {count}");
    }
    assert!(!passes(Scalar::Float, &[1e9, 1e9, 1e9, 2.0, 2.0], &[1e9, 1e9, 1e9, 3.0, 2.0]));
}

#[test]
fn each_field_of_a_struct_has_its_own_scale() {
    let particle = Layout::structure("particle", &vec![layout(Scalar::Float); 3], 1).unwrap();
    let particles = |small: f64| {
        let values = (1..=64).map(f64::from).flat_map(|n| [1e6 * n, 2e6 * n, small * n]);
        bytes(Scalar::Float, values.map(Number::Real))
    };
    let expected = Expected::new(particles(0.01), &particle, Tolerance::default());
    assert_eq!(expected.difference("y", &particles(0.0100001)), None);
    assert!(expected.difference("y", &particles(0.0)).unwrap().contains("64 of 192 values differ"));
}

#[test]
fn nans_and_infinities_match_only_themselves() {
    for scalar in [Scalar::Float, Scalar::Double] {
        let values = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.0];
        for (left, right) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            assert_eq!(passes(scalar, &[values[left]], &[values[right]]), left == right);
        }
    }
}

#[test]
fn large_integers_are_compared_exactly() {
    let scalar = Scalar::Unsigned(8);
    let expected =
        Expected::new(bytes(scalar, [Number::Integer(1 << 63)]), &layout(scalar), Tolerance::default());
    assert!(expected.difference("y", &bytes(scalar, [Number::Integer((1 << 63) + 1)])).is_some());
}

#[test]
fn random_data_depends_on_the_name_alone_and_stays_in_range() {
    let filled = |fill: Fill, name: &str, scalar: Scalar, count: usize| {
        let mut bytes = vec![0; count * scalar.bytes()];
        fill.write(name, &layout(scalar), &mut bytes);
        bytes.chunks(scalar.bytes()).map(|value| scalar.read(value).real()).collect::<Vec<_>>()
    };
    let a = filled(Fill::Random, "a", Scalar::Float, 1000);
    assert_eq!(a[..10], filled(Fill::Random, "a", Scalar::Float, 10));
    assert_ne!(a, filled(Fill::Random, "b", Scalar::Float, 1000));
    assert!(a.iter().all(|value| (0.0..1.0).contains(value)) && (a.iter().sum::<f64>() - 500.0).abs() < 30.0);
    let signed = filled(Fill::Between(Number::Integer(-2), Number::Integer(2)), "a", Scalar::Signed(2), 100);
    assert_eq!(
        signed.iter().map(|&value| value as i8).collect::<std::collections::BTreeSet<_>>(),
        [-2, -1, 0, 1].into()
    );
}
