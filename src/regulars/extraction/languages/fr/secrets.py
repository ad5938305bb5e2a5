"""How secrets and references are spoken of in French."""

from regulars.extraction.languages.secret_words import SecretWords

SECRETS = SecretWords(
    pins=r"""cryptogramme nip digicode boit(?:e|ier)_(?:a|aux)_cle?[ef]?s? coffre_a_cle[fs]?
    code_(?:de_l'|du_)(?:interphone|entree|cadenas|coffre|garage|boitier|batiment|hall)
    chiffres_(?:au_dos|derriere)
    code_(?:secret|confidentiel|pin|sms|a_usage_unique|d'(?:acces|entree|alarme))
    code_(?:de|du)_(?:la_|ma_|votre_|l')?(?:securite|verification|validation|carte|porte|portail|immeuble|alarme)
    (?:code|chiffres)(?=(?:_[a-z']+){0,4}_(?:recus?|envoyes?)\b) envoye(?:_[a-z]+){0,2}_(?:code|chiffres)""",
    passwords=r"""mots?_de_pass?e? mdp (?<=mon\s)passe (?:reponse|question|phrase)_secrete
    nom_de_jeune_fille_de_[a-z]+_(?:mere|maman) jeton cle_(?:d')?(?:api|wi_?fi|secrete|wpa)
    (?:cle|clef|code)_(?:de_securite_)?(?:du_|de_(?:mon|votre)_)?(?:wi_?fi|reseau|wep)
    cle_de_(?:la|ma|votre)_box
    (?:votre|mon)_premier_animal (?:ville|lieu)_de_naissance (?:ou|ville)_etes_vous_nee?
    votre_(?:premiere_(?:ecole|voiture)|(?:surnom|meilleure?_amie?)_d'enfance)""",
    cards="""(?:numeros?|num|no|n°|chiffres|coordonnees)_(?:de_)?(?:(?:la|ma|votre)_)?(?:carte|cb)(?!_(?:sim|de_fid))
    (?:seize|16)_chiffres (?:quatre|4)_derniers""",
    bank_accounts="rib compte_(?:bancaire|courant|(?:d')?epargne|cheques?) coordonnees_bancaires livret",
    national_ids=r"""(?:securite|assurance)_sociale secu nir insee (?:carte|piece)_(?:nationale_)?d'identite
    cni carte_vitale (?:(?<=mon\s)|(?<=votre\s))nas passeport numero_(?:fiscal|national|de_permis)
    permis_de_conduire (?:titre|carte)_de_sejour avs niss assuree?_sociale? assurance_maladie ramq
    (?:numero|n°|carte)_de_(?:(?:ma|votre)_)?(?:mutuelle|tiers_payant|complementaire_sante)""",
    births=r"naissance nee?(?=_(?:le|en)\b)",
    hints="""carte cb (?:trois|quatre|six|[346])(?=_chiffres) au_(?:dos|verso) sms texto entrer connect[a-z]+
    connexion porte portail""",
    accounts="compte",
    members=r"""(?:numero|n°|code|identifiant)_(?:de_|d')?(?:adherente?|assuree?(?!e?_social)|membre|beneficiaire)
    adherente?(?=\s\d)""",
    references=r"""commandes? dossiers? factures? suivi colis contrats? billets? compteur sinistre reclamation
    devis demande retour livraison intervention police abonnement ordonnance immatriculation recepisse
    matricule nouvelles_d[eu] ou_en_est amende resa adherente? achat client(?=\s\d) abonnee? course
    (?:numero|code|compte|identifiant)_(?:de_|d')?(?:client|serie|adherent|abonne|fidelite)
    (?:numero|n°)_(?:de_|d')?(?:patient|etudiant)
    code_de_(?:reservation|suivi|retour) carte_(?:sim|de_fidelite)""",
    details=r"""portable(?<!sur\svotre\sportable) (?:rappel|joign|appel)[a-z]*(?:_[a-z]+)?_au adresse
    identifiant montant solde prix combien vol chambre appartement modele article releve index kilometrage
    erreur code_(?:postal|promo|d'erreur|erreur|de_reduction|article)""",
    numbers="numeros? n°",
    possessives="mon votre ton son",
    names="nom courriel",
    trouble="oublie reinitialis[a-z]+ changer modifier perdu sans",
    tasks="oublie perdu a_ete",
    banks="""banque bnp societe_generale credit_(?:agricole|mutuel) desjardins decouvert_autorise a_decouvert
    chequier""",
    payments="virement vire[rz] quel_compte (?:rembours|vers|prelev)[^.?!]{0,30}_sur_(?:mon|ce)_compte",
    not_banks=r"(?:ma|votre|la)_banque (?:paye|regle)(?:_[^\s.?!]+){0,3}?_par(?:_[a-z]+){1,2}",
    health="""mutuelle (?:complementaire|assurance|contrat)_(?:sante|maladie) tiers_payant cpam ameli clinique
    pharmacie (?:feuille|remboursement)_de(?:s|_mes)?_soins frais_(?:medicaux|dentaires|d'optique)""",
    locks="""(?:la|ma|votre)_porte portail portillon cadenas serrure coffre interphone alarme barriere codes?
    s'ouvre entrer tape[rz] compose[rz] faites_le""",
    checks="""(?:par|de|votre|la)_securite questions?_secretes? (?:verifier|confirmer)_votre_identite""",
    personal="""preferee? favorite? d'enfance votre_(?:premiere?|animal|chien|chat|mere|pere|surnom|ecole)
    grandi rencontre""",
    fillers="""e+u+h+ oui ouais d'accord alors voila c'est ca le la les mon ma je crois pense attendez
    patientez un une instant seconde cherche regarde bien sur merci et puis ensuite pardon non s'il vous plait
    svp allez y ecoute tres commence finit par diese bonjour ben bah""",
    copulas="est c'est sont etait sera ete",
    links="""numeros? chiffres n le la bancaire bleue de_credit e+u+h+ (?:se_)?termin[a-z]+_par fini[a-z]+_par
    alors""",
    owners="de du pour sur dans",
    places="devant derriere pres_de a_cote_de sous",
    questions="quel(?:le)?s? pouvez puis_je donnez indiquez confirmez saisissez tapez votre",
    retries="reessayer repeter epeler correspond_pas pas_(?:ca|le_bon) suivants? suite",
    units="""balles centimes? instant secondes? heures? h jours? semaines? mois ans fois chiffres caracteres
    personnes par rue avenue boulevard chemin""",
    before_amounts="paye payer debite preleve facture coute rembourse environ retire",
    before_times="a vers avant apres en depuis",
    months="janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    ordinals="premier 1er",
    demands="""quel(?:le)? ou_etes donne[rz] indique[rz] confirme[rz] choisissez question_secrete saisissez
    votre""",
    lead_ins="c'est c'etait (?:nouveau|ancien)_est saisis? tape mis essayez vous_avez_dit",
    grammar="""non oui ne n'[a-z]+ pas plus je j'[a-z]+ vous il le la les l'[a-z]+ un une mon ma votre et mais
    ou que qu'[a-z]+ qui quoi pourquoi de du en sur par trop tres bien merci desolee? aucune? deja maintenant
    depuis toujours encore tout a ete est c'est crois""",
    states="""incorrecte? invalide introuvable errone rejete (?:im)?possible bloque expire refuse perdu oublie
    envoye reinitialise modifie obligatoire bon faux meme probleme correct valide court long urgent penible
    reconnu accepte marche fonctionne hier minuscules? majuscules?""",
    refusals="(?:sais|souviens|rappelle|connais|ai)_(?:pas|plus) oublie aucune_idee pourquoi prefere_pas",
    conjunctions="et mais si merci parce car ou",
)
