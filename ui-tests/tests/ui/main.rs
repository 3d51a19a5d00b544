//! Each file in `cases/` fails to compile, with the messages beside it. `TRYBUILD=overwrite` renews those.

#[test]
fn mistakes_are_reported_at_their_tokens() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
