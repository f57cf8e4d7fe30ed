# The AWS CLI, which signs nodeadm's tokens, as a layer to go under a node's root file system.
mmdebstrap --variant=apt --include=awscli bookworm layer
rm -r layer/{etc,var}
