# The checkers of Vue, Svelte and Astro. They stay off PATH: a test links them into its project as node_modules.
npm install --silent --no-audit --no-fund --prefix frameworks typescript@5 vue@3 vue-tsc@3 \
    svelte@5 svelte-check@4 svelte-language-server@0.18 @volar/typescript@2 @astrojs/check@0.9
