//! The manual's links lead somewhere, and its examples work.
//!
//! Every `yaml` block must be a valid task file, and every `tapfleet` command line must parse.
//! More words after a code fence's language ask for more:
//!
//! | Fence            | The test                                                          |
//! |------------------|-------------------------------------------------------------------|
//! | `sh start`       | starts the fleet of the first run with this command               |
//! | `sh run`         | runs the block in a shell of its own, and expects it to succeed   |
//! | `sh fails`       | runs it, and expects the exit status 1                            |
//! | `text output`    | finds these lines in what the last block printed; `...` is a gap  |
//! | `LANG file=NAME` | saves the block as a file, for the blocks that follow             |

use std::{
    ffi::OsString,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use clap::Parser;
use serde_json::{Value, json};
use tapfleet::cli::Cli;
use tapfleet_local::Service;
use tokio::process::Command;

use crate::support::{Home, StandInModel, Turn};

const FIRST_RUN: &str = "docs/first-run.md";
/// Their examples are of old versions, or of code that the reader has yet to write.
const LINKS_ONLY: [&str; 2] = ["CHANGELOG.md", "docs/contributing.md"];
/// What the manual writes in place of an id.
const ID_PLACEHOLDERS: [&str; 4] = ["ID", "$id", "TASK", "QUESTION"];

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in page.local_links() {
            if !page.can_follow(link) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert!(broken.is_empty(), "broken links: {broken:#?}");
}

#[tokio::test]
async fn every_yaml_block_is_a_valid_task_file() {
    let home = Home::new();
    let pages = Page::with_examples();
    let blocks = pages.iter().flat_map(|page| &page.blocks);
    let tasks: Vec<_> = blocks.filter(|block| block.language == "yaml").collect();
    assert!(!tasks.is_empty());

    for task in tasks {
        // A later block may include it.
        let name = task.mark.strip_prefix("file=").unwrap_or("task.yaml");
        let file = home.write(name, &task.text);
        let command = home.command(&["run", "--dry-run", "-f", &file]);
        let finished = home.finish(command).await;
        assert_eq!(
            finished.code,
            Some(0),
            "{}: {}",
            task.place,
            finished.stderr
        );
    }
}

#[test]
fn every_command_line_parses() {
    assert!(refusal(&words("tasks act ID")).is_some());

    let pages = Page::with_examples();
    let mut lines: Vec<_> = pages.iter().flat_map(Page::command_lines).collect();
    lines.sort();
    lines.dedup();
    assert!(!lines.is_empty());

    let mut refused = Vec::new();
    for args in lines {
        if let Some(why) = refusal(&args) {
            refused.push(format!("tapfleet {}: {why}", args.join(" ")));
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

#[tokio::test]
async fn the_first_run_works_as_written() {
    let page = Page::read(FIRST_RUN);
    let start = page.blocks.iter().find(|block| block.mark == "start");
    let args = tapfleet_commands(&start.unwrap().text).remove(0);

    let mut reader = Reader::start(&args).await;
    assert!(reader.follow(&page).await > 0);
    reader.dev.stop().await;
}

#[tokio::test]
async fn the_examples_of_the_other_pages_work_as_written() {
    let mut reader = Reader::start(&words("dev --desktop --sim android:2 --sim ios")).await;
    reader.export_url_and_token();

    let mut blocks_run = 0;
    for page in Page::with_examples() {
        if page.name != FIRST_RUN {
            blocks_run += reader.follow(&page).await;
        }
    }
    assert!(blocks_run > 0);
    reader.dev.stop().await;
}

/// Why the parser refuses these arguments, if it does. The command is never run.
fn refusal(args: &[String]) -> Option<String> {
    let id = uuid::Uuid::nil().to_string();
    let args = args.iter().map(|arg| {
        let is_id = ID_PLACEHOLDERS.contains(&arg.as_str());
        if is_id { id.as_str() } else { arg.as_str() }
    });
    let error = Cli::try_parse_from(["tapfleet"].into_iter().chain(args)).err()?;
    error.use_stderr().then(|| error.to_string())
}

/// Someone who follows the manual, with a home folder, a fleet and a stand-in model of their own.
struct Reader {
    dev: Service,
    model: StandInModel,
    variables: Vec<(&'static str, OsString)>,
    home: Home,
}

impl Reader {
    async fn start(dev_args: &[String]) -> Self {
        let home = Home::new();
        let model = StandInModel::start().await;
        symlink(root().join("examples"), home.path().join("examples")).unwrap();
        home.write(".curlrc", "fail-with-body\n");

        let mut command = home.command(&[]);
        command
            .args(dev_args)
            .args(["--no-discover", "--listen", "127.0.0.1:0"])
            .envs(model.settings("gpt-6-sol"));
        let mut dev = home.spawn("dev", command).await;
        let is_ready = |line: &str| line.starts_with("Tapfleet is ready");
        dev.line(is_ready).await.unwrap();

        let binary = Path::new(env!("CARGO_BIN_EXE_tapfleet"));
        let mut path = OsString::from(binary.parent().unwrap());
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap());
        let variables = vec![
            ("PATH", path),
            ("HOME", home.path().into()),
            ("TMPDIR", home.path().into()),
        ];

        Self {
            dev,
            model,
            variables,
            home,
        }
    }

    /// The first run shows how to do this, and the other pages take it as done.
    fn export_url_and_token(&mut self) {
        let file = self.home.path().join(".local/share/tapfleet/dev.json");
        let addresses: Value = std::fs::read_to_string(file).unwrap().parse().unwrap();
        for (variable, key) in [("TAPFLEET_URL", "url"), ("TAPFLEET_TOKEN", "token")] {
            let value = addresses[key].as_str().unwrap();
            self.variables.push((variable, value.into()));
        }
    }

    /// Does what the page's marked blocks say, and returns how many it ran.
    async fn follow(&self, page: &Page) -> usize {
        let mut outputs: Vec<String> = Vec::new();
        for block in &page.blocks {
            match block.mark.as_str() {
                "" | "start" => {}
                "run" => outputs.push(self.run(block, 0).await),
                "fails" => outputs.push(self.run(block, 1).await),
                "output" => assert_printed(block, outputs.last().unwrap()),
                mark => {
                    let Some(name) = mark.strip_prefix("file=") else {
                        panic!("{}: unknown mark {mark:?}", block.place);
                    };
                    self.home.write(name, &block.text);
                }
            }
        }
        outputs.len()
    }

    async fn run(&self, block: &Block, status: i32) -> String {
        self.model.will(add_a_note_that_says_milk());

        let mut shell = Command::new("bash");
        shell
            .args(["-euo", "pipefail", "-c", &block.text])
            .current_dir(self.home.path())
            .env_clear()
            .envs(self.variables.clone());
        let finished = self.home.finish(shell).await;

        let output = finished.stdout + &finished.stderr;
        assert_eq!(finished.code, Some(status), "{}:\n{output}", block.place);
        output
    }
}

/// The model's part in the one goal that the examples give.
fn add_a_note_that_says_milk() -> [Turn; 5] {
    let typing = json!({"target": {"text": "Note"}, "text": "milk"});
    [
        Turn::Call("launch_app", json!({"app": "notes"})),
        Turn::Tap("Add note"),
        Turn::Call("input_text", typing),
        Turn::Tap("Save"),
        Turn::Call("done", json!({"success": true})),
    ]
}

fn assert_printed(expected: &Block, output: &str) {
    let mut rest = output;
    for part in expected.text.lines().flat_map(|line| line.split("...")) {
        let Some((_, after)) = rest.split_once(part.trim()) else {
            panic!("{}: {part:?} is missing from:\n{output}", expected.place);
        };
        rest = after;
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

struct Page {
    /// Its path from the repository's root.
    name: String,
    /// Everything outside code blocks.
    prose: String,
    blocks: Vec<Block>,
}

struct Block {
    place: String,
    language: String,
    mark: String,
    text: String,
}

impl Page {
    fn all() -> Vec<Self> {
        let mut names = vec!["README.md".to_owned(), "CHANGELOG.md".to_owned()];
        for entry in std::fs::read_dir(root().join("docs")).unwrap() {
            names.push(format!("docs/{}", entry.unwrap().file_name().display()));
        }
        names.retain(|name| name.ends_with(".md"));
        names.sort();
        names.iter().map(|name| Self::read(name)).collect()
    }

    fn with_examples() -> Vec<Self> {
        let mut pages = Self::all();
        pages.retain(|page| !LINKS_ONLY.contains(&page.name.as_str()));
        pages
    }

    fn read(name: &str) -> Self {
        let text = std::fs::read_to_string(root().join(name)).unwrap();
        let mut prose = String::new();
        let mut blocks = Vec::new();

        let mut lines = text.lines().enumerate();
        while let Some((index, line)) = lines.next() {
            let Some(info) = line.strip_prefix("```") else {
                prose.extend([line, "\n"]);
                continue;
            };
            let (language, mark) = info.split_once(' ').unwrap_or((info, ""));
            let body = lines.by_ref().take_while(|(_, line)| *line != "```");
            blocks.push(Block {
                place: format!("{name}:{}", index + 1),
                language: language.to_owned(),
                mark: mark.to_owned(),
                text: body.flat_map(|(_, line)| [line, "\n"]).collect(),
            });
        }

        Self {
            name: name.to_owned(),
            prose,
            blocks,
        }
    }

    fn local_links(&self) -> impl Iterator<Item = &str> {
        let starts = self.prose.split("](").skip(1);
        starts
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
    }

    fn can_follow(&self, link: &str) -> bool {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        if file.is_empty() {
            return self.has_anchor(anchor);
        }

        let target = Path::new(&self.name).with_file_name(file);
        root().join(&target).exists()
            && (anchor.is_empty() || Self::read(target.to_str().unwrap()).has_anchor(anchor))
    }

    /// Anchors are made from headings as GitHub makes them.
    fn has_anchor(&self, anchor: &str) -> bool {
        let mut headings = self.prose.lines().filter(|line| line.starts_with('#'));
        headings.any(|heading| {
            let mut title = heading.trim_start_matches('#').trim().to_lowercase();
            title.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
            title.replace(' ', "-") == anchor
        })
    }

    /// The arguments of each `tapfleet` command, in shell blocks and in inline code.
    fn command_lines(&self) -> Vec<Vec<String>> {
        let scripts = self.blocks.iter().filter(|block| block.language == "sh");
        let mut lines: Vec<_> = scripts
            .flat_map(|block| tapfleet_commands(&block.text))
            .collect();

        for code in self.prose.split('`').skip(1).step_by(2) {
            for mut args in tapfleet_commands(&code.replace('\n', " ")) {
                // A sentence may name a command without the arguments that it requires.
                let is_name = |arg: &String| arg.chars().all(|it| it.is_ascii_lowercase());
                if args.iter().all(is_name) {
                    args.push("--help".to_owned());
                }
                lines.push(args);
            }
        }
        lines
    }
}

/// The arguments of each call of `tapfleet` in a shell script.
fn tapfleet_commands(script: &str) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    for command in simple_commands(script) {
        let Some(at) = command.iter().position(|word| word == "tapfleet") else {
            continue;
        };
        let follows_variables = command[..at].iter().all(|word| word.contains('='));
        let runs_in_container = at > 0 && command[at - 1] == "api";
        if follows_variables || runs_in_container {
            found.push(command[at + 1..].to_vec());
        }
    }
    found
}

/// Splits a script into commands and words. It knows quotes and comments, and expands nothing.
fn simple_commands(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ") + "\n";
    let mut commands = Vec::new();
    let mut command = Vec::new();
    let mut word = String::new();

    let mut letters = script.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\'' | '"' => word.extend(letters.by_ref().take_while(|next| *next != letter)),
            '#' if word.is_empty() => while letters.next_if(|next| *next != '\n').is_some() {},
            ' ' | '\n' | ';' | '|' | '&' | '(' | ')' | '<' | '>' => {
                if !word.is_empty() {
                    command.push(std::mem::take(&mut word));
                }
                if letter != ' ' {
                    commands.push(std::mem::take(&mut command));
                }
            }
            _ => word.push(letter),
        }
    }
    commands
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}
