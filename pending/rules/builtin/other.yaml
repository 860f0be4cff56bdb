version: 1

packages:
  google: {like: gcp}
  google-beta: {like: gcp}
  azurerm: {like: azure}

rules:
  - type: ['pulumi:*', 'random:*', 'tls:*', 'time:*', 'null:*', 'cloudinit:*']
    logical: true

  - type: 'command:*'
    opaque: true
    hint: check whether the command ran, and whether running it again is harmless

  - type: ['pulumi-nodejs:*', 'pulumi-python:*']
    opaque: true
    hint: check for whatever the dynamic provider's code makes

  - type: ['docker:index/image:Image', 'docker:image:Image']
    opaque: true
    hint: check the registry for the image; building and pushing it again is usually harmless
