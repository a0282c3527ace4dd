//! What a call costs.

use tapfleet_protocol::ModelSpec;

use crate::reply::Tokens;

/// Input, output and cached input on 1 January 2027, from genai-prices 0.4.2.
const LIST: [(&str, f64, f64, f64); 33] = [
    ("claude-fable-5", 10.0, 50.0, 1.0),
    ("claude-fable-5-1", 10.0, 50.0, 0.25),
    ("claude-fable-5-2", 8.0, 40.0, 0.2),
    ("claude-haiku-4-5", 1.0, 5.0, 0.1),
    ("claude-haiku-5-5", 0.1, 0.5, 0.01),
    ("claude-opus-4-8", 5.0, 25.0, 0.5),
    ("claude-opus-5", 5.0, 25.0, 0.5),
    ("claude-opus-5-5", 4.0, 20.0, 0.2),
    ("claude-opus-5-6", 4.0, 20.0, 0.2),
    ("claude-sonnet-4-6", 3.0, 15.0, 0.3),
    ("claude-sonnet-5", 2.0, 10.0, 0.2),
    ("claude-sonnet-5-5", 2.0, 10.0, 0.1),
    ("claude-sonnet-5-6", 2.0, 10.0, 0.1),
    ("gemini-3.5-flash", 1.5, 9.0, 0.15),
    ("gemini-3.5-flash-lite", 0.3, 2.5, 0.03),
    ("gemini-3.8-flash", 1.5, 7.5, 0.15),
    ("gemini-4-carbon", 4.0, 20.0, 0.2),
    ("gemini-4-hydrogen", 1.5, 7.5, 0.075),
    ("gemini-4-neon", 3.0, 15.0, 0.15),
    ("gpt-5.4", 2.5, 15.0, 0.25),
    ("gpt-5.4-mini", 0.75, 4.5, 0.075),
    ("gpt-5.5", 5.0, 30.0, 0.5),
    ("gpt-5.6-luna", 0.2, 1.2, 0.02),
    ("gpt-5.6-sol", 5.0, 30.0, 0.5),
    ("gpt-5.6-terra", 2.0, 12.0, 0.2),
    ("gpt-6-astra", 10.0, 50.0, 1.0),
    ("gpt-6-luna", 0.1, 0.5, 0.01),
    ("gpt-6-sol", 2.0, 10.0, 0.2),
    ("gpt-6.1-sol", 2.0, 10.0, 0.1),
    ("gpt-6.1-terra", 1.0, 5.0, 0.05),
    ("gpt-6.2-astra", 8.0, 40.0, 0.4),
    ("gpt-6.2-sol", 2.0, 10.0, 0.1),
    ("gpt-6.3-astra", 8.0, 40.0, 0.4),
];
/// Some of those cost more for a longer prompt.
const LONGEST_LISTED_PROMPT: u64 = 100_000;
/// Both vendors that count the tokens written to a cache charge this much of the input price for them.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prices {
    input: f64,
    output: f64,
    cached_input: f64,
    longest_prompt: u64,
}

impl Prices {
    /// Those that are set, or else the list's. A gateway has prices of its own.
    pub(crate) fn of(spec: &ModelSpec, is_at_vendor: bool) -> Option<Self> {
        if let Some((input, output)) = spec.input_price.zip(spec.output_price) {
            return Some(Self {
                input,
                output,
                cached_input: spec.cached_input_price.unwrap_or(input),
                longest_prompt: u64::MAX,
            });
        }

        let name = spec.model.as_deref().filter(|_| is_at_vendor)?;
        let &(_, input, output, cached_input) = LIST.iter().find(|(listed, ..)| *listed == name)?;
        Some(Self {
            input: spec.input_price.unwrap_or(input),
            output: spec.output_price.unwrap_or(output),
            cached_input: spec.cached_input_price.unwrap_or(cached_input),
            longest_prompt: LONGEST_LISTED_PROMPT,
        })
    }

    /// Every call has input, so a count of 0 means that the server gave none.
    pub(crate) fn cost(self, tokens: Tokens) -> Option<f64> {
        let fresh = tokens
            .input
            .saturating_sub(tokens.cache_read + tokens.cache_written);
        let millionths = (fresh as f64 + tokens.cache_written as f64 * CACHE_WRITE_FACTOR)
            * self.input
            + tokens.cache_read as f64 * self.cached_input
            + tokens.output as f64 * self.output;
        (1..=self.longest_prompt)
            .contains(&tokens.input)
            .then_some(millionths / 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKENS: Tokens = Tokens {
        input: 10_000,
        cache_read: 6_000,
        cache_written: 1_000,
        output: 100,
    };

    fn millionths(spec: &ModelSpec, is_at_vendor: bool, tokens: Tokens) -> Option<f64> {
        Some((Prices::of(spec, is_at_vendor)?.cost(tokens)? * 1e6).round())
    }

    #[test]
    fn the_cache_has_its_own_prices_and_an_unknown_cost_is_not_zero() {
        let mut spec = ModelSpec {
            model: Some("claude-sonnet-5-6".into()),
            ..ModelSpec::default()
        };
        assert_eq!(
            millionths(&spec, true, TOKENS),
            Some(6_000.0 + 600.0 + 2_500.0 + 1_000.0)
        );
        assert_eq!(millionths(&spec, false, TOKENS), None);
        assert_eq!(millionths(&spec, true, Tokens::default()), None);
        assert_eq!(
            millionths(
                &spec,
                true,
                Tokens {
                    input: 200_000,
                    ..TOKENS
                }
            ),
            None
        );

        spec.model = Some("claude-sonnet-5-7".into());
        assert_eq!(millionths(&spec, true, TOKENS), None);
        (spec.input_price, spec.output_price) = (Some(1.0), Some(2.0));
        assert_eq!(
            millionths(&spec, false, TOKENS),
            Some(3_000.0 + 6_000.0 + 1_250.0 + 200.0)
        );
        spec.cached_input_price = Some(0.5);
        assert_eq!(
            millionths(&spec, false, TOKENS),
            Some(3_000.0 + 3_000.0 + 1_250.0 + 200.0)
        );
    }
}
