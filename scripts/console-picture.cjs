// Usage: node console-picture.cjs CHROMIUM SIGN_IN_LINK FILE. Photographs the page of the fleet's newest task.

const { chromium } = require("playwright-core");

/** @param {string[]} args */
async function main([executablePath, link, path]) {
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, locale: "en-GB" });
    await page.goto(link);
    await page.getByRole("link", { name: "Tasks" }).click();
    await page.locator("tbody a").first().click();
    await page.locator(".note.good").waitFor();
    await page.locator("img[src]").evaluateAll((/** @type {HTMLImageElement[]} */ images) => {
      return Promise.all(images.map((image) => Object.assign(image, { loading: "eager" }).decode()));
    });
    await page.screenshot({ path });
  } finally {
    await browser.close();
  }
}

main(process.argv.slice(2));
