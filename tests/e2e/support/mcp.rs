//! An official MCP client, run by a small script that takes its orders from a test.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::in_time;

#[derive(Clone, Copy, Debug)]
pub enum Sdk {
    Python,
    TypeScript,
}

pub struct McpClient {
    child: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

#[derive(Debug)]
pub struct ToolResult {
    /// Its text, as JSON if it is that.
    pub said: Value,
    pub image: Option<image::DynamicImage>,
    pub whole: Value,
}

impl McpClient {
    /// It connects to `url`, or else runs `bridge`. Either way it has the bridge's environment.
    pub fn start(sdk: Sdk, mode: &str, url: Option<&str>, bridge: &Command) -> Self {
        let tools = super::tools();
        let (program, script) = match sdk {
            Sdk::Python => (tools.join("python/bin/python"), "client.py"),
            Sdk::TypeScript => ("node".into(), "client.cjs"),
        };
        let (mut command, bridge) = (Command::new(program), bridge.as_std());
        command
            .arg(format!(
                "{}/../../tests/e2e/clients/{script}",
                env!("CARGO_MANIFEST_DIR")
            ))
            .arg(mode);
        match url {
            Some(url) => command.arg(format!("{url}/mcp")),
            None => command.arg(bridge.get_program()).args(bridge.get_args()),
        };
        command.env_clear().envs(
            bridge
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        command.env("NODE_PATH", tools.join("node_modules"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Self {
            replies: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
        }
    }

    pub async fn order(&mut self, order: Value) -> Value {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(format!("{order}\n").as_bytes())
            .await
            .unwrap();
        let reply = in_time("the MCP client", self.replies.next_line())
            .await
            .unwrap();
        reply
            .unwrap_or_else(|| panic!("the MCP client died of {order}"))
            .parse()
            .unwrap()
    }

    /// A call that must succeed.
    pub async fn call(&mut self, name: &str, arguments: Value) -> ToolResult {
        let result = self.try_call(name, arguments).await;
        assert_ne!(result.whole["isError"], true, "{name}: {}", result.said);
        result
    }

    /// A call that must be a tool error, and its text.
    pub async fn fail(&mut self, name: &str, arguments: Value) -> String {
        let result = self.try_call(name, arguments).await;
        assert_eq!(result.whole["isError"], true, "{name}: {}", result.said);
        result.said.to_string()
    }

    pub async fn read(&mut self, uri: &str) -> Value {
        self.order(json!({"read": uri})).await["contents"][0]["text"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap()
    }

    pub async fn close(mut self) {
        drop(self.child.stdin.take());
        assert!(
            in_time("the MCP client's end", self.child.wait())
                .await
                .unwrap()
                .success()
        );
    }

    async fn try_call(&mut self, name: &str, arguments: Value) -> ToolResult {
        let whole = self
            .order(json!({"call": {"name": name, "arguments": arguments}}))
            .await;
        let text = whole["content"][0]["text"].as_str().unwrap();
        let decode = |data: &str| {
            base64::Engine::decode(&base64::engine::general_purpose::STANDARD, data).unwrap()
        };
        let image = whole["content"][1]["data"]
            .as_str()
            .map(|data| image::load_from_memory(&decode(data)).unwrap());
        ToolResult {
            said: text.parse().unwrap_or(json!(text)),
            image,
            whole,
        }
    }
}
