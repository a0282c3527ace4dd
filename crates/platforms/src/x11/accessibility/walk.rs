//! Walks an application's accessible objects. Calls are pipelined, and what is hidden is not entered.

use std::{
    collections::HashMap,
    io::ErrorKind,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use futures::{FutureExt, future::BoxFuture, future::try_join_all};
use serde::{Serialize, de::DeserializeOwned};
use tapfleet_protocol::{Element, Point, Rect};
use tapfleet_screen::Node;
use zbus::{
    Connection,
    zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type},
};

use super::element::{Accessible, States, is_pressable_role};
use crate::{
    desktop::{MOST_DEPTH, MOST_ELEMENTS},
    lock,
};

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const ACTION: &str = "org.a11y.atspi.Action";
const COMPONENT: &str = "org.a11y.atspi.Component";
const DOCUMENT: &str = "org.a11y.atspi.Document";
const TEXT: &str = "org.a11y.atspi.Text";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
const NULL: &str = "/org/a11y/atspi/null";
const SCREEN_COORDINATES: u32 = 0;

const MOST_CHILDREN: usize = 2_000;

/// The bus name of an application, and the path of one of its objects.
pub type Object = (String, OwnedObjectPath);

/// An application did not answer in time.
pub struct Hung;

pub struct Walk<'a> {
    bus: &'a Connection,
    visited: AtomicUsize,
    /// Until a tree numbers them, the elements have their places in this list as their numbers.
    found: Mutex<Vec<(Object, States)>>,
}

impl<'a> Walk<'a> {
    pub fn new(bus: &'a Connection) -> Self {
        Self {
            bus,
            visited: AtomicUsize::new(0),
            found: Mutex::default(),
        }
    }

    pub fn found(&self) -> Vec<(Object, States)> {
        std::mem::take(&mut lock(&self.found))
    }

    /// What the application says is at a point inside an object. Some give the innermost, and others only a child.
    pub async fn object_at(&self, (name, path): &Object, Point { x, y }: Point) -> Option<Object> {
        let asked = self
            .call::<Object, _>(
                name,
                path,
                COMPONENT,
                "GetAccessibleAtPoint",
                &(x, y, SCREEN_COORDINATES),
            )
            .await;
        asked
            .ok()
            .filter(|(_, found)| found.as_str() != NULL && found != path)
    }

    pub async fn parent_of(&self, (name, path): &Object) -> Option<Object> {
        let parent: OwnedValue = self
            .call(name, path, PROPERTIES, "Get", &(ACCESSIBLE, "Parent"))
            .await
            .ok()?;
        parent.try_into().ok()
    }

    pub async fn applications(&self) -> zbus::Result<Vec<Object>> {
        self.call(
            "org.a11y.atspi.Registry",
            "/org/a11y/atspi/accessible/root",
            ACCESSIBLE,
            "GetChildren",
            &(),
        )
        .await
    }

    pub async fn process_of(&self, (name, _): &Object) -> Option<u32> {
        let bus = "org.freedesktop.DBus";
        self.call(
            bus,
            "/org/freedesktop/DBus",
            bus,
            "GetConnectionUnixProcessID",
            &name,
        )
        .await
        .ok()
    }

    pub async fn windows_of(&self, application: &Object) -> Result<Vec<Node>, Hung> {
        self.children(application, 0).await
    }

    fn children<'b>(
        &'b self,
        parent: &'b Object,
        depth: usize,
    ) -> BoxFuture<'b, Result<Vec<Node>, Hung>> {
        async move {
            let children: Vec<Object> = self.ask(parent, ACCESSIBLE, "GetChildren", &()).await?;
            let nodes = try_join_all(
                children
                    .iter()
                    .take(MOST_CHILDREN)
                    .map(|child| self.node(child, depth)),
            )
            .await?;
            Ok(nodes.into_iter().flatten().collect())
        }
        .boxed()
    }

    async fn node(&self, object: &Object, depth: usize) -> Result<Option<Node>, Hung> {
        if depth > MOST_DEPTH || self.visited.fetch_add(1, Ordering::Relaxed) > MOST_ELEMENTS {
            return Ok(None);
        }
        let states = States::from_words(
            &self
                .ask::<Vec<u32>, _>(object, ACCESSIBLE, "GetState", &())
                .await?,
        );
        if !states.is_showing() {
            return Ok(None);
        }
        let (accessible, children) = futures::try_join!(
            self.describe(object, states),
            self.children(object, depth + 1)
        )?;
        let mut found = lock(&self.found);
        let element = Element {
            number: found.len() as u32,
            ..accessible.into_element()
        };
        found.push((object.clone(), states));
        Ok(Some(Node { element, children }))
    }

    async fn describe(&self, object: &Object, states: States) -> Result<Accessible, Hung> {
        let ([name, description, id], role, interfaces, (x, y, width, height)) = futures::try_join!(
            self.names(object),
            self.ask::<String, _>(object, ACCESSIBLE, "GetRoleName", &()),
            self.ask::<Vec<String>, _>(object, ACCESSIBLE, "GetInterfaces", &()),
            self.ask::<(i32, i32, i32, i32), _>(
                object,
                COMPONENT,
                "GetExtents",
                &SCREEN_COORDINATES
            ),
        )?;
        let has = |interface: &str| interfaces.iter().any(|offered| offered == interface);
        let bounds = Rect {
            x,
            y,
            width: width.max(0).unsigned_abs(),
            height: height.max(0).unsigned_abs(),
        };
        let mut accessible = Accessible {
            name,
            description,
            id,
            role,
            states,
            bounds,
            ..Accessible::default()
        };
        if has(TEXT) && !accessible.is_password() {
            accessible.content = self.ask(object, TEXT, "GetText", &(0, -1)).await?;
        }
        if has(ACTION) && !is_pressable_role(&accessible.role) {
            accessible.first_action = self.ask(object, ACTION, "GetName", &0).await?;
        }
        if has(DOCUMENT) {
            // Chromium's name for it, and Firefox's.
            let mut attributes: HashMap<String, String> =
                self.ask(object, DOCUMENT, "GetAttributes", &()).await?;
            accessible.url = attributes
                .remove("URI")
                .or(attributes.remove("DocURL"))
                .unwrap_or_default();
        }
        // Browsers give an element's id among its attributes, and only their elements are hyperlinks.
        if accessible.id.is_empty() && has("org.a11y.atspi.Hyperlink") {
            let mut attributes: HashMap<String, String> =
                self.ask(object, ACCESSIBLE, "GetAttributes", &()).await?;
            accessible.id = attributes.remove("id").unwrap_or_default();
        }
        Ok(accessible)
    }

    async fn names(&self, object: &Object) -> Result<[String; 3], Hung> {
        let wanted = ["Name", "Description", "AccessibleId"];
        let mut all: HashMap<String, OwnedValue> =
            self.ask(object, PROPERTIES, "GetAll", &ACCESSIBLE).await?;
        // Not every toolkit answers GetAll.
        if all.is_empty() {
            for name in wanted {
                let value = self
                    .call(&object.0, &object.1, PROPERTIES, "Get", &(ACCESSIBLE, name))
                    .await;
                all.extend(value.ok().map(|value| (name.to_owned(), value)));
            }
        }
        Ok(wanted.map(|name| {
            all.remove(name)
                .and_then(|value| value.try_into().ok())
                .unwrap_or_default()
        }))
    }

    /// An object that has gone, or that lacks the method, answers with nothing.
    async fn ask<T, A>(
        &self,
        (name, path): &Object,
        interface: &str,
        method: &str,
        arguments: &A,
    ) -> Result<T, Hung>
    where
        T: DeserializeOwned + Type + Default,
        A: Serialize + DynamicType + Sync,
    {
        match self.call(name, path, interface, method, arguments).await {
            Err(zbus::Error::InputOutput(error)) if error.kind() == ErrorKind::TimedOut => {
                Err(Hung)
            }
            answer => Ok(answer.unwrap_or_default()),
        }
    }

    async fn call<T, A>(
        &self,
        name: &str,
        path: &str,
        interface: &str,
        method: &str,
        arguments: &A,
    ) -> zbus::Result<T>
    where
        T: DeserializeOwned + Type,
        A: Serialize + DynamicType + Sync,
    {
        self.bus
            .call_method(Some(name), path, Some(interface), method, arguments)
            .await?
            .body()
            .deserialize()
    }
}
