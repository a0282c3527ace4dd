//! What to change when a server refuses a request, by the words of llama.cpp, Ollama, vLLM and the vendors.

/// vLLM's words, whether the prompt is too long or only the prompt and the token limit together.
pub const OVER_CONTEXT: &str = "maximum context length";

const REMEDIES: [(&[&str], &str); 8] = [
    (
        &["image input is not supported"],
        "for a text-only model, set its images to 0; for a vision model, start llama.cpp with --mmproj",
    ),
    (
        &[
            "is not a multimodal model",
            "support image input",
            "required for image input",
            "At most 0 image",
        ],
        "for a text-only model, set its images to 0",
    ),
    (&["image(s)"], "set its images to what the server takes"),
    (
        &["requires --jinja"],
        "start llama.cpp with --jinja, or set the model's syntax to json",
    ),
    (
        &["--enable-auto-tool-choice"],
        "start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser, or set its syntax to json",
    ),
    (&["does not support tools"], "set its syntax to json"),
    (
        &["exceeds the available context size"],
        "start llama.cpp with -c 16384 for each slot, or set the model's prompt to small",
    ),
    (
        &[OVER_CONTEXT, "longer than the maximum model length"],
        "it needs a longer context, such as vLLM's --max-model-len 16384, or set its prompt to small",
    ),
];

/// For a refusal that asking again cannot mend, whatever its status.
pub fn for_words(said: &str) -> Option<&'static str> {
    let is_said = |words: &[&str]| words.iter().any(|words| said.contains(words));
    REMEDIES
        .iter()
        .find(|(words, _)| is_said(words))
        .map(|(_, remedy)| *remedy)
}

pub fn for_status(status: u16, said: &str) -> Option<&'static str> {
    match status {
        401 | 403 => Some("check the model's key"),
        400 if said.contains("API key") => Some("check the model's key"),
        404 => Some("check the model's name and base URL"),
        _ => None,
    }
}
