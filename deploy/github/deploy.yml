name: deploy
on:
  push:
    branches: [main]

# One deployment of the stack at a time, which is what "exclusive" vouches for.
concurrency:
  group: shop-dev

jobs:
  deploy:
    runs-on: ubuntu-latest
    env:
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      # Install Pulumi and log in to your cloud here.
      - uses: ./.github/actions/stateguard
        with:
          command: pulumi up --yes --stack dev
          stack: shop/dev
          exclusive: true
      # A cancelled step is killed after ten seconds. This one finishes what it could not.
      - if: failure() || cancelled()
        uses: ./.github/actions/stateguard
        with:
          stack: shop/dev
          exclusive: true
